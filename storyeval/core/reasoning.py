"""The ways in which models set their reasoning apart from their answer.

A server that has no parser for a model's format leaves the reasoning in the reply's text.
"""

import re
from collections.abc import Container

_TOKENS = (
    # DeepSeek, Qwen, GLM and most others; Seed and LongCat add a prefix.
    (r"<(?:\w{1,10}[:_])?think(?:ing)?>", r"</(?:\w{1,10}[:_])?think(?:ing)?>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    (r"<\|think(?:ing)?\|>", r"<\|/think(?:ing)?\|>|<\|content\|>"),  # Solar
    (r"<\|im_start\|>think", r"<\|im_start\|>answer:?"),  # s1
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|channel>|<unused94>", r"<channel\|>|<unused95>"),  # Gemma
    (r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    # gpt-oss's channels, and what is left of them where a server drops special tokens.
    (
        r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)",
        r"<\|channel\|>final.{0,40}?<\|message\|>",
    ),
    (
        r"(?-i:(?:assistant)?analysis(?= ?[A-Z{]))",
        r"(?-i:assistant ?final(?![a-z])|assistantfinal)",
    ),
)
"""Marks that no prose holds. The opening one may be missing, since a chat template can write it."""

_PLAIN_TAGS = ("thought", "thoughts", "reasoning", "reflection", "scratchpad", "analysis")
_PHRASES = (
    *((f"<{tag}>", f"</{tag}>") for tag in _PLAIN_TAGS),
    (r"```thinking\n", r"```(?!thinking)"),
    (r'<details type="reasoning"', r"</details>"),  # Open WebUI
    (r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),  # Granite
    (r"Thinking\.\.\.\n(?=(?s:.*)\.\.\.done thinking\.)", r"\.\.\.done thinking\."),  # Ollama
    (r"#+ Thinking\n(?=(?s:.*)#+ Final Response\n)", r"#+ Final Response\n"),
)
"""Marks that a story might hold too, so they count only where they open the reply."""

_OPENS = re.compile(rf"^[^\S\n]*+(?:{'|'.join(start for start, _ in _TOKENS)})", re.I | re.M)
_CLOSES = re.compile("|".join(end for _, end in _TOKENS), re.I)
_LEADING = [(re.compile(rf"\s*+{start}", re.I), re.compile(end, re.I)) for start, end in _PHRASES]
_AROUND_ANSWER = re.compile(
    r"\A(?:<(?:answer|response|output)>|<\|(?:begin_of_(?:solution|box)|START_RESPONSE|START_TEXT)\|>)"
    r"|(?:</(?:answer|response|output)>|\[END FINAL RESPONSE\]|<\|(?:end\w*|return)\|>)"
    r"(?:\s*<\|end\w*\|>)?\Z",
    re.I,
)


def find_reasoning(text: str) -> re.Match[str] | None:
    """A mark of reasoning in the text, if there is one."""
    leading = (start.match(text) for start, _ in _LEADING)
    return next(filter(None, leading), None) or _OPENS.search(text) or _CLOSES.search(text)


def final_answer(text: str, *, verbatim: Container[int] = ()) -> str:
    """What follows the reasoning, which is nothing if that never ends.

    A mark at one of the offsets in `verbatim` is only being quoted.
    """
    ends = (mark.end() for mark in _CLOSES.finditer(text) if mark.start() not in verbatim)
    position = max(ends, default=0)
    while closer := next((end for start, end in _LEADING if start.match(text, position)), None):
        if (closed := closer.search(text, position)) is None:
            return ""
        position = closed.end()
    answer = text[position:].strip()
    return "" if _OPENS.search(answer) else _AROUND_ANSWER.sub("", answer).strip()
