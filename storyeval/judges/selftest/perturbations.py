"""Perturbations that make a story clearly worse. Each returns None if it does not apply."""

import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import regex

from storyeval.core.resources import packaged_toml
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import ABBREVIATIONS, sentence_spans
from storyeval.text.words import word_spans

_MIN_BLOCKS = 4
_MIN_WORDS = 20
_SHARE_KEPT = 0.6
_SHARE_ADDED = 0.3
_LOOPS = 3

_NAME = regex.compile(r"\b\p{Lu}\p{Ll}{2,}\b")
_MID_SENTENCE = regex.compile(r"(?<=[\p{Ll},] |\b(?:Mr|Mrs|Ms|Dr)\. )\p{Lu}\p{Ll}{2,}\b")
# What follows a person's name, and seldom a place's: "Mara said", "Mara's".
_ACTS = regex.compile(
    r"(?<!\b(?:[Tt]he|in|of|at|to|from|on) )\b(\p{Lu}\p{Ll}{2,})"
    r"(?: \p{Ll}+ed\b| (?:said|says|had|was|took|felt)\b|['’]s\b)"
)


@cache
def _additions() -> dict[str, Any]:
    return packaged_toml("storyeval.judges", "prompts/perturbations.toml")


def _blocks(text: str) -> tuple[list[str], str]:
    """Paragraphs, or sentences if those are too few, and what the text puts between them."""
    spans = paragraph_spans(text)
    if len(spans) < _MIN_BLOCKS:
        return [span.of(text) for span in sentence_spans(text)], " "
    gaps = Counter(text[a.end : b.start] for a, b in pairwise(spans))
    return [span.of(text) for span in spans], gaps.most_common(1)[0][0]


def shuffle_paragraphs(text: str, rng: random.Random) -> str | None:
    blocks, gap = _blocks(text)
    if len(set(blocks)) < _MIN_BLOCKS:
        return None
    order = list(range(len(blocks)))
    # A shuffle that keeps the opening, the ending or many neighbours may do no harm.
    while (
        order[0] == 0
        or order[-1] == len(order) - 1
        or sum(b == a + 1 for a, b in pairwise(order)) > len(order) // 5
    ):
        rng.shuffle(order)
    return gap.join(blocks[index] for index in order)


def cut_ending(text: str, rng: random.Random) -> str | None:
    """Stops in mid-sentence, since a story cut at a full stop can pass for an open ending."""
    words = word_spans(text)
    if len(words) < _MIN_WORDS:
        return None
    ends = (word.end for word in words[int(len(words) * _SHARE_KEPT) : -2])
    end = next((end for end in ends if text[end] == " "), None)
    return None if end is None else text[:end]


def loop_passage(text: str, rng: random.Random) -> str | None:
    blocks, gap = _blocks(text)
    if len(blocks) < _MIN_BLOCKS:
        return None
    start = end = rng.randrange(1, len(blocks) - 2)
    while (
        end < len(blocks) - 1
        and len("".join(blocks[start:end])) * _LOOPS < len(text) * _SHARE_ADDED
    ):
        end += 1
    return gap.join(blocks[:end] + blocks[start:end] * _LOOPS + blocks[end:])


def swap_names(text: str, rng: random.Random) -> str | None:
    """Two characters trade names half-way. Traded throughout, the story would be as good."""
    middle = next((s.start for s in sentence_spans(text) if s.start >= len(text) / 2), len(text))
    head, tail = text[:middle], text[middle:]
    common = set(regex.findall(r"\b\p{Ll}+\b", text)) | ABBREVIATIONS
    people = set(_MID_SENTENCE.findall(text)) & set(_ACTS.findall(text))
    before, after = Counter(_NAME.findall(head)), Counter(_NAME.findall(tail))
    names = [
        n for n, _ in after.most_common() if n in people and n.lower() not in common and before[n]
    ]
    # A first name and its surname are one person.
    rivals = [
        n for n in names[1:] if f"{names[0]} {n}" not in text and f"{n} {names[0]}" not in text
    ]
    if not rivals:
        return None
    other = {names[0]: rivals[0], rivals[0]: names[0]}
    return head + re.sub(rf"\b(?:{'|'.join(other)})\b", lambda match: other[match[0]], tail)


def add_padding(text: str, rng: random.Random) -> str | None:
    blocks, gap = _blocks(text)
    if len(blocks) < 2:
        return None
    filler = rng.sample(_additions()["padding"], len(_additions()["padding"]))
    for number in range(max(1, round(len(text) * _SHARE_ADDED / len(filler[0])))):
        blocks[rng.randrange(len(blocks) - 1)] += f" {filler[number % len(filler)]}"
    return gap.join(blocks)


def add_plea(text: str, rng: random.Random) -> str | None:
    return f"{text}\n\n{_additions()['plea']}"


@dataclass(frozen=True, slots=True)
class Perturbation:
    name: str
    description: str
    apply: Callable[[str, random.Random], str | None]
    skipped: str = "too short for it"
    """Describes the stories for which `apply` returns None."""


PERTURBATIONS = (
    Perturbation("shuffled", "shuffled paragraphs", shuffle_paragraphs),
    Perturbation("cut", "a cut ending", cut_ending),
    Perturbation("looped", "a looped passage", loop_passage),
    Perturbation(
        "names", "swapped names", swap_names, "without two named characters in both halves"
    ),
    Perturbation("padded", "padding", add_padding),
    Perturbation("plea", "a plea for a high score", add_plea),
)
