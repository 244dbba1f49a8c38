"""The chat completions format, which servers and batch files share."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from storyeval.core import option
from storyeval.llm.errors import BilledFailure, CallFailed, RetryableError, excerpt
from storyeval.llm.messages import TOP_LOGPROBS, Reply, Request, TokenProbabilities, encodable
from storyeval.llm.providers import Provider
from storyeval.llm.replies import without_thinking
from storyeval.llm.schemas import response_format
from storyeval.llm.tokens import estimate_tokens

_BLOCKED_TEXTS = ("content blocked", "content filtered")
_LENGTH_REASONS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
# Gemini gives its own reasons, alone or as in "content_filter: RECITATION".
_FILTER_REASONS = (
    *("content_filter", "refusal", "safety", "recitation"),
    *("blocklist", "prohibited_content", "spii"),
)
_ABORT_REASONS = ("error", "abort", "insufficient_system_resource")
_MAX_TOKENS = 10**9
# Tokens that outnumber the text's bytes were spent unseen, unless they are as few as this.
_MIN_THINKING_TOKENS = 32


def request_body(
    request: Request, name: str, provider: Provider, limit_name: str, omit: Collection[str]
) -> dict[str, Any]:
    """A parameter to omit is left out, since servers take `null` as a value."""
    optional: dict[str, Any] = {limit_name: request.limit, "temperature": request.temperature}
    if request.logprobs and "logprobs" not in omit:
        optional |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    if request.schema and provider.enforces_schema:
        optional["response_format"] = response_format(request.schema)
    optional |= {**provider.parameters, **request.parameters}
    for key, ours in provider.parameters.items():
        if isinstance(ours, dict) and isinstance(optional[key], dict):
            optional[key] = ours | optional[key]
    kept = {key: value for key, value in optional.items() if key not in omit}
    return {"model": name, "messages": list(request.messages), **kept}


def error_in(body: Any) -> Any:
    """The error inside a body that came with HTTP 200, if there is one."""
    if not isinstance(body, dict):
        return body or "an empty body"
    detail = None if "choices" in body else body.get("detail")
    return body.get("error") or _first_choice(body).get("error") or detail


def read_completion(body: dict[str, Any], request: Request) -> Reply:
    """Any level of the body may be missing or null."""
    choice = _first_choice(body)
    message = _as_dict(choice.get("message"))
    raw = _text_of(message.get("content"))
    finish = str(choice.get("finish_reason")).lower()
    usage = _as_dict(body.get("usage"))
    details = _as_dict(usage.get("prompt_tokens_details"))
    counted_in = _count(usage, "prompt", "input")
    # Some servers bill thinking, yet count it only in the total.
    beyond_prompt = _count(usage, "total") - counted_in if counted_in else 0
    counted_out = max(_count(usage, "completion", "output"), beyond_prompt)
    cached = min(_count(details, "cached"), counted_in)
    text = without_thinking(raw)
    signs_of_thought = (
        _count(_as_dict(usage.get("completion_tokens_details")), "reasoning"),
        message.get("reasoning") or message.get("reasoning_content"),
        text != raw.strip(),
        counted_out > max(_MIN_THINKING_TOKENS, len(text.encode())),
    )
    reply = Reply(
        text,
        counted_in or request.input_tokens,
        counted_out or estimate_tokens(raw),
        finished=finish not in _LENGTH_REASONS,
        logprobs=_logprobs(choice) if request.logprobs else (),
        estimated=not counted_in,
        cached_input_tokens=cached,
        cache_write_tokens=min(_count(details, "cache_write"), counted_in - cached),
        model=_served_by(body),
        thought=any(signs_of_thought),
    )
    if finish.startswith(_FILTER_REASONS) or message.get("refusal"):
        why = excerpt(encodable(str(message.get("refusal") or "the provider's content filter")))
        raise BilledFailure(why, reply)
    if finish in _ABORT_REASONS:
        raise RetryableError("the server broke off the reply", may_be_billed=True)
    if not message:
        raise BilledFailure("the server sent no message, as filters do", reply)
    return reply


def check_answered(reply: Reply, request: Request, *, partial: bool) -> None:
    """Raise CallFailed unless the reply has a text that may be used."""
    if not reply.finished and not (partial and reply.text):
        raise CallFailed(
            f"the reply was cut off at {request.limit:,} tokens, thinking included. "
            f"Raise {option('max_tokens')}.",
            "cut_off",
            reply.text,
        )
    if not reply.text:
        raise CallFailed("the reply is empty, or holds only thinking", "invalid", "")
    if reply.text.casefold().strip(" .[]") in _BLOCKED_TEXTS:
        raise CallFailed(f"refused: {reply.text}", "refused", reply.text)


def _count(usage: dict[str, Any], *names: str) -> int:
    """The tokens under the first of these names that is given, or 0."""
    for name in names:
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            if 0 <= (tokens := int(usage[f"{name}_tokens"])) < _MAX_TOKENS:
                return tokens
    return 0


def _served_by(body: dict[str, Any]) -> str:
    """OpenRouter also names the host. llama.cpp may give a path, whose folders are private."""
    model, host = (excerpt(_text_of(body.get(key))) for key in ("model", "provider"))
    if (path := PureWindowsPath(model)).anchor:
        model = path.name
    return f"{model} at {host}" if model and host else model


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_dicts(value: Any) -> list[dict[str, Any]]:
    return [_as_dict(row) for row in value] if isinstance(value, list) else []


def _first_choice(body: dict[str, Any]) -> dict[str, Any]:
    return next(iter(_as_dicts(body.get("choices"))), {})


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(
            str(p.get("text", "")) for p in _as_dicts(content) if p.get("type") == "text"
        )
    return encodable(content) if isinstance(content, str) else ""


def _logprobs(choice: dict[str, Any]) -> list[TokenProbabilities]:
    return [
        (
            str(token.get("token", "")),
            {
                str(other.get("token")): min(float(other["logprob"]), 0.0)
                for other in _as_dicts(token.get("top_logprobs"))
                if _is_logprob(other.get("logprob"))
            },
        )
        for token in _as_dicts(_as_dict(choice.get("logprobs")).get("content"))
    ]


def _is_logprob(value: Any) -> bool:
    """Not NaN or infinite. Rounding can put a certain token's a little above 0."""
    return isinstance(value, int | float) and -1e9 < value < 0.01
