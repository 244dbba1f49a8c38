"""CollabStory (Venkatraman et al., 2025): up to five models write in turn."""

import math
import re
from typing import Literal

from pydantic import Field, NonNegativeInt

from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript, ManuscriptPart, StoryFailed
from storyeval.generators.replies import reject_refusal, strip_framing
from storyeval.generators.system import System, SystemOptions, Workload
from storyeval.generators.templates import as_paragraphs, render
from storyeval.llm import fenced
from storyeval.text.headings import heading
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words, words

AUTHORS = tuple(f"author.{number}" for number in range(1, 6))

_DEFAULT_AUTHORS = 3
# The paper's limits for a part of 180 words, scaled to other lengths.
_TOKENS_PER_WORD = 260 / 180
_MIN_LENGTH_RATIO = 160 / 180
_MIN_PART_WORDS = 50
_SUMMARY_WORDS = 75
_PROVIDERS_WITH_TOP_K = ("local", "vllm", "llamacpp", "openrouter")

_REDDIT_TAG = re.compile(r"\A\s*\[\s*[A-Z]{2}\s*\]\s*")
_STARRED = re.compile(r"\*+[^*]+\*+")
_REMARK = re.compile(r"[*(\[]+(?:(?:note|word count|to be continued)\b.*|the end\.?)[*)\]]+", re.I)
_SENTENCE_ENDS = re.compile(r"""[.!?…。！？—–]["'”’»」』)\]*_]*\Z""")


class CollabOptions(SystemOptions):
    authors: int | None = Field(default=None, ge=1, le=len(AUTHORS))
    retries: NonNegativeInt = 20
    handoff: Literal["summary", "full"] = "summary"


def write(context: GenerationContext, options: CollabOptions) -> Manuscript:
    named = [number for number, role in enumerate(AUTHORS, start=1) if role in context.roles]
    authors = AUTHORS[: options.authors or max(named, default=_DEFAULT_AUTHORS)]
    share = max(1, context.words // len(authors))
    premise = _REDDIT_TAG.sub("", context.prompt)
    parts: list[str] = []
    for role in authors:
        is_last = role == authors[-1]
        if parts:
            kind = "conclude" if is_last else "continue"
            handoff = _handoff(context, as_paragraphs(parts), options)
            prompt = render(f"collab.{kind}", handoff=handoff, words=share)
        else:
            kind = "whole" if is_last else "open"
            prompt = render(f"collab.{kind}", task=fenced("prompt", premise), words=share)
        parts.append(_write_part(context, role, prompt, share, options.retries, concludes=is_last))
    # A hand-off is no change of scene, so only the authors are marked.
    return Manuscript.of(
        ManuscriptPart(part, author=context.model(role).name)
        for role, part in zip(authors, parts, strict=True)
    )


def clean_part(reply: str, prompt: str) -> str:
    """Remove echoes of the prompt, headings, starred asides and an unfinished last sentence."""
    lines = [line.strip() for line in strip_framing(reply).splitlines()]
    text = "\n".join(line for line in lines if not (heading(line) or _is_aside(line)))
    sentences = sentence_spans(text)
    if sentences and not _SENTENCE_ENDS.search(sentences[-1].of(text)):
        sentences.pop()
    # Only at the start: later on, a repeat of the last sentence is the author's own choice.
    given = [span.of(line) for line in prompt.splitlines() for span in sentence_spans(line)]
    asked = {tuple(words(sentence)) for sentence in given}
    while sentences and tuple(words(sentences[0].of(text))) in asked:
        sentences.pop(0)
    kept = text[sentences[0].start : sentences[-1].end] if sentences else ""
    return re.sub(r"\n{3,}", "\n\n", kept)


def _is_aside(line: str) -> bool:
    """A whole sentence between stars is a thought or a letter in italics, and stays."""
    is_stage_direction = _STARRED.fullmatch(line) and not _SENTENCE_ENDS.search(line)
    return bool(is_stage_direction or _REMARK.fullmatch(line))


def _handoff(context: GenerationContext, story: str, options: CollabOptions) -> str:
    if options.handoff == "full":
        return render("collab.full", story=fenced("story", story))
    prompt = render("collab.summarise", story=fenced("story", story))
    summary = context.write("summariser", prompt, _SUMMARY_WORDS, temperature=0)
    sentence = sentence_spans(story)[-1].of(story)
    return render(
        "collab.summary", summary=fenced("summary", summary), sentence=fenced("sentence", sentence)
    )


def _write_part(
    context: GenerationContext, role: str, prompt: str, share: int, retries: int, *, concludes: bool
) -> str:
    """The first part that is long enough, or else the longest. An ending must be complete."""
    sampling = {"top_p": 0.95 if role == AUTHORS[0] else 0.9}
    if context.model(role).spec.provider in _PROVIDERS_WITH_TOP_K:
        sampling["top_k"] = 50
    max_tokens = math.ceil(share * _TOKENS_PER_WORD) * (2 if concludes else 1)
    best, problem = "", ""
    for _ in range(1 + retries):
        reply = context.reply(
            role, prompt, max_tokens=max_tokens, partial=True, parameters=sampling
        )
        text = reject_refusal(role, reply.text)
        if concludes and not reply.finished:
            problem = f"the ending was cut off at {reply.output_tokens:,} tokens"
        else:
            best = max(best, clean_part(text, prompt), key=count_words)
            if count_words(best) >= share * _MIN_LENGTH_RATIO:
                return best
            problem = f"the longest part has {count_words(best)} of the {share} words asked for"
        context.log("part turned down", role=role, reason=problem)
    if count_words(best) < min(_MIN_PART_WORDS, share / 2):
        raise StoryFailed(f"{role}: {problem}")
    return best


def _estimate(words: int, options: CollabOptions) -> Workload:
    authors = options.authors or _DEFAULT_AUTHORS
    return Workload(2 * authors - 1, authors * (150 + words // 2), words + authors * _SUMMARY_WORDS)


SYSTEMS = (
    System(
        "collab",
        "one to five models in turn, each given a summary and the last sentence",
        write,
        (*AUTHORS, "summariser"),
        CollabOptions,
        ("collab",),
        _estimate,
    ),
)
