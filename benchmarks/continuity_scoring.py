"""Score a continuity check against labelled errors.

A label has `story_id`, `type` (planted, natural or decoy), `kind`, the `earlier` span, the `later`
spans and, if the story was edited for it, an `edit`. Spans are offsets into the unedited text.
A finding counts if its two quotes are real, short and apart, one is on a labelled passage, and the
other is on its counterpart or shares a name or an uncommon word with it.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

MAX_EVIDENCE_CHARACTERS = 400
MAX_USES_OF_A_RARE_WORD = 20
"""Counted in lower case, so that names are always rare."""
COMMON = {"the", "and", "she", "her", "his", "they", "you", "but", "was", "had", "that", "with"}

Labelled = dict[str, tuple[str, list[dict]]]
"""Each story's edited text and its labels, by id."""


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def load(labels: Path, texts: dict[str, str]) -> Labelled:
    by_story = defaultdict(list)
    for label in read_lines(labels):
        by_story[label["story_id"]].append(label)
    if missing := sorted(by_story.keys() - texts.keys()):
        sys.exit(f"{labels} names {len(missing)} stories that the corpus lacks, as {missing[0]}.")
    return {story: apply_edits(texts[story], each) for story, each in by_story.items()}


def apply_edits(text: str, labels: list[dict]) -> tuple[str, list[dict]]:
    """The edited text, and the labels with their spans moved to match it."""
    edits = sorted((each["edit"] for each in labels if "edit" in each), key=lambda e: e["start"])

    def growth(edit: dict) -> int:
        return len(edit["text"]) - (edit["end"] - edit["start"])

    def move(span: list[int], own: dict | None) -> list[int]:
        shift = sum(growth(each) for each in edits if each is not own and each["end"] <= span[0])
        return [span[0] + shift, span[1] + shift + (growth(own) if own else 0)]

    moved = [
        label
        | {"earlier": move(label["earlier"], None)}
        | {"later": [move(span, label.get("edit")) for span in label["later"]]}
        for label in labels
    ]
    for edit in reversed(edits):
        text = text[: edit["start"]] + edit["text"] + text[edit["end"] :]
    return text, moved


def overlap(one, other) -> bool:
    return one[0] < other[1] and other[0] < one[1]


@cache
def word_counts(text: str) -> Counter:
    return Counter(re.findall(r"\w{3,}", text))


def key_words(text: str, start: int, end: int) -> set[str]:
    """The names and uncommon words of a passage."""
    words = {word.lower() for word in re.findall(r"\w{3,}", text[start:end])} - COMMON
    return {word for word in words if word_counts(text)[word] <= MAX_USES_OF_A_RARE_WORD}


def matched_label(finding: dict, text: str, labels: list[dict]) -> int | None:
    """The index of the label that a finding's first two passages fit best."""
    pair = sorted(
        (each["start"], each["end"])
        for each in finding["evidence"][:2]
        if 0 < each["end"] - each["start"] <= MAX_EVIDENCE_CHARACTERS
        and text[each["start"] : each["end"]] == each["quote"]
    )
    if len(pair) < 2 or overlap(*pair):
        return None

    def akin(span: tuple, targets: list) -> bool:
        return any(key_words(text, *span) & key_words(text, *target) for target in targets)

    def fit(label: dict, one: tuple, other: tuple) -> int:
        """3 for both labelled passages; 2 or 1 for one of them and another mention of the fact."""
        earlier, later = label["earlier"], label["later"]
        if not any(overlap(other, span) for span in later):
            return int(label["type"] == "natural" and overlap(one, earlier) and akin(other, later))
        if overlap(one, earlier):
            return 3
        return 2 * (label["type"] == "decoy" or akin(one, [earlier]))

    fits = [max(fit(label, *pair), fit(label, *pair[::-1])) for label in labels]
    return fits.index(max(fits)) if max(fits) else None


def group_of(label: dict) -> str:
    detail = {"planted": label.get("reading"), "natural": label.get("certainty")}.get(label["type"])
    return f"{label['type']}_{detail}" if detail else "decoy"


def score(stories: Labelled, result: dict, show: str | None = None) -> dict:
    """The figures for a `check --json` document. `show` lists the "missed" or the "unmatched".

    `recall` is of planted and clear natural errors. `precision` is a lower bound, since the labels
    miss some real errors.
    """
    findings = {story["id"]: story.get("findings") for story in result["stories"]}
    groups, kinds, stated = defaultdict(list), defaultdict(list), defaultdict(list)
    unmatched = 0
    for story, (text, labels) in stories.items():
        matches = [(each, matched_label(each, text, labels)) for each in findings.get(story) or ()]
        for finding in (each for each, index in matches if index is None):
            unmatched += 1
            if show == "unmatched":
                print(story, finding["message"], [each["quote"] for each in finding["evidence"]])
        hits = {index for _, index in matches}
        for index, label in enumerate(labels):
            group, is_found = group_of(label), index in hits
            groups[group].append(is_found)
            if group == "planted_stated":
                stated[label["kind"]].append(is_found)
            if group not in ("decoy", "natural_arguable"):
                kinds[label["kind"]].append(is_found)
                if show == "missed" and not is_found:
                    spans = (label["earlier"], label["later"][0])
                    print(story, group, label["kind"], [text[a:b] for a, b in spans])
    right = sum(sum(hits) for group, hits in groups.items() if group != "decoy")
    return {
        "stories": len(stories),
        "stories_unchecked": sum(findings.get(story) is None for story in stories),
        "precision": share([True] * right + [False] * (unmatched + sum(groups["decoy"]))),
        "recall": share([hit for hits in kinds.values() for hit in hits]),
        "recall_stated": share(groups["planted_stated"]),
        "unmatched": unmatched,
        "found": tally(groups),
        "by_kind": tally(kinds),
        "stated_by_kind": tally(stated),
    }


def share(hits: list[bool]) -> float | None:
    return round(sum(hits) / len(hits), 3) if hits else None


def tally(hits: dict[str, list[bool]]) -> dict[str, str]:
    return {name: f"{sum(each)}/{len(each)}" for name, each in sorted(hits.items())}
