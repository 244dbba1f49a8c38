"""The report's list of stories, with their pages, packed so that a large run opens quickly."""

import base64
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from storyeval.reports.scores import is_looping
from storyeval.reports.story_pages import StoryPages
from storyeval.reports.verdicts import story_verdicts
from storyeval.runs.folder import Document, StoredRun

MOST_CHARACTERS = 30_000_000
"""Of text in one report. Packed, that is about 20 MB."""

_PACK_CHARACTERS = 500_000
_FIRST_METRICS = ("words", "repeated_share", "cut_off")

Column = tuple[str, str, dict[str, float | None]]
"""A heading, its meaning, and a value by story id."""


def story_list(run: StoredRun, *, all_texts: bool = False) -> Document:
    pages = StoryPages(run)
    kept = {row["id"] for row in run.stories} if all_texts else _fitting(run.stories, pages)
    columns = [*_judge_column(run), *_check_column(pages), *_metric_columns(run, pages)]
    packs: list[list[Document]] = [[]]
    rows, filled = [], 0
    for story in run.stories:
        name = story["id"]
        if filled > _PACK_CHARACTERS:
            packs.append([])
            filled = 0
        rows.append(
            {
                "id": name,
                "system": story["system"],
                "prompt": story.get("prompt_id"),
                "flags": _flags(name, pages),
                "values": [_rounded(values.get(name)) for _, _, values in columns],
                "at": [len(packs) - 1, len(packs[-1])],
            }
        )
        packs[-1].append(pages.page(story, with_text=name in kept))
        filled += pages.size(story) if name in kept else 0
    return {
        "index": _packed({"columns": [column[:2] for column in columns], "rows": rows}),
        "packs": [_packed(pack) for pack in packs],
        "count": len(rows),
        "left_out": len(rows) - len(kept),
    }


def _fitting(stories: Sequence[Document], pages: StoryPages) -> set[str]:
    """Stories with a fault come first, and the systems take turns."""
    turns: Counter[tuple[bool, str]] = Counter()
    queue = []
    for place, story in enumerate(stories):
        is_plain = not _flags(story["id"], pages)
        turns[is_plain, story["system"]] += 1
        queue.append((is_plain, turns[is_plain, story["system"]], place))
    kept, room = set(), MOST_CHARACTERS
    for *_, place in sorted(queue):
        if (size := pages.size(stories[place])) <= room:
            kept.add(stories[place]["id"])
            room -= size
    return kept


def _flags(story_id: str, pages: StoryPages) -> list[str]:
    scored = pages.scored.get(story_id, {})
    faults = {
        "contradiction": pages.checked.get(story_id, {}).get("findings"),
        "loops": is_looping(scored),
        "cut off": scored.get("cut_off") == 1,
        "failed": story_id in pages.failures,
    }
    return [name for name, is_there in faults.items() if is_there]


def _judge_column(run: StoredRun) -> Iterable[Column]:
    verdicts = story_verdicts(run.documents.get("judge", {}))
    if not verdicts:
        return
    overall = [each for each in verdicts if each.criterion.casefold() == "overall"]
    values = defaultdict(list)
    for each in overall or [each for each in verdicts if not each.is_composite]:
        values[each.story_id].append(each.value)
    scope = "overall" if overall else "over all criteria"
    heading, meaning = ("won", "Share of its pairs that it won")
    if verdicts[0].rival is None:
        heading, meaning = ("rating", "The judge's mean rating")
    yield heading, f"{meaning}, {scope}", {name: fmean(own) for name, own in values.items()}


def _check_column(pages: StoryPages) -> Iterable[Column]:
    if pages.checked:
        found = {name: row["findings"] for name, row in pages.checked.items()}
        counts: Document = {name: len(own) for name, own in found.items() if own is not None}
        yield "findings", "Contradictions that the continuity check reports", counts


def _metric_columns(run: StoredRun, pages: StoryPages) -> Iterable[Column]:
    metrics = run.documents.get("score", {}).get("metrics", ())
    for metric in sorted(metrics, key=lambda each: each["name"] not in _FIRST_METRICS):
        values = {name: row[metric["name"]] for name, row in pages.scored.items()}
        if any(value is not None for value in values.values()):
            yield metric["name"].replace("_", " "), metric["meaning"], values


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def _packed(value: object) -> str:
    """Base64 has no `<`, so nothing in a story can end the element that holds it."""
    encoded = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return base64.b64encode(gzip.compress(encoded, 6, mtime=0)).decode("ascii")
