"""Reading the published files, and making the rows of the standard tables."""

import csv
import json
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from storyeval.datasets.dataset import Rows

Row = Mapping[str, Any]


def read_rows(path: Path) -> Rows:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return list(csv.DictReader(file))
        return list(map(json.loads, file) if path.suffix == ".jsonl" else json.load(file))


def story(id: str, system: str, prompt_id: str, prompt: str, text: str) -> dict[str, Any]:
    return {"id": id, "system": system, "prompt_id": prompt_id, "prompt": prompt, "text": text}


def about(story: Row) -> dict[str, Any]:
    """The columns that say which story a label is on."""
    return {"story_id": story["id"], "system": story["system"], "prompt_id": story["prompt_id"]}


def rating(story: Row, rater: str, criterion: str, score: float) -> dict[str, Any]:
    return about(story) | {"rater": rater, "criterion": criterion, "score": score}


def failed_rating(story: Row, rater: str, criterion: str, reason: str) -> dict[str, Any]:
    return rating(story, rater, criterion, 0) | {"score": None, "failure": reason}


def vote(left: Row, right: Row, winner: str, rater: str) -> dict[str, Any]:
    return {
        "left": left["system"],
        "right": right["system"],
        "winner": winner,
        "left_id": left["id"],
        "right_id": right["id"],
        "prompt_id": left["prompt_id"],
        "rater": rater,
    }


def votes_of_ranking(stories: Sequence[Row], ranks: Sequence[int], rater: str) -> Rows:
    """A vote on each pair. The story that comes first in `stories` is on the left."""
    pairs = combinations(zip(stories, ranks, strict=True), 2)
    return [vote(a, b, "left" if i < j else "right", rater) for (a, i), (b, j) in pairs]


def of_kind(kind: str, rows: Rows) -> Rows:
    """Marked as a machine's, so that no report calls them people's."""
    return [row | {"kind": kind} for row in rows]
