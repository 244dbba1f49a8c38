"""The report's list of stories, with their pages, packed so that a large run opens quickly.

What the report holds of each story, for the browser to draw on demand.
"""

import base64
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from statistics import fmean

from storyeval.core import Segment, Story
from storyeval.core.story import SKIPPED_KINDS
from storyeval.reports.continuity import shown_finding
from storyeval.reports.scores import is_looping
from storyeval.reports.verdicts import story_verdicts
from storyeval.runs.folder import Document, StoredRun
from storyeval.text.scenes import split_scenes

_OUTCOMES = {
    "left": {"left": "won", "right": "lost", "tie": "tied"},
    "right": {"left": "lost", "right": "won", "tie": "tied"},
}


class StoryPages:
    """Each stage's rows, by story. All offsets count code points, as the documents' do."""

    def __init__(self, run: StoredRun) -> None:
        self.scored, self.checked = (
            {row["id"]: row for row in run.documents.get(stage, {}).get("stories", ())}
            for stage in ("score", "check")
        )
        self._verdicts: dict[str, list[Document]] = defaultdict(list)
        for story_id, verdict in _verdicts(run.documents.get("judge", {})):
            self._verdicts[story_id].append(verdict)
        self._criticisms: dict[str, list[Document]] = defaultdict(list)
        for each in run.documents.get("judge", {}).get("criticisms", ()):
            title = f"{each['category']}: {each['comment']}"
            mark = {"start": each["start"], "end": each["end"], "title": title}
            self._criticisms[each["story_id"]].append(mark)
        self.failures: dict[str, list[str]] = defaultdict(list)
        for failure in run.failures:
            self.failures[failure["id"]].append(f"{failure['stage']}: {failure['reason']}")

    def size(self, row: Document) -> int:
        """About how many characters `page` adds with the text."""
        reasons = sum(len(each["reason"]) for each in self._verdicts.get(row["id"], ()))
        return len(row["text"]) + len(row.get("prompt") or "") + reasons

    def page(self, row: Document, *, with_text: bool) -> Document:
        """Findings and failures are always there, so that a story left out hides no fault."""
        text, checked = row["text"], self.checked.get(row["id"], {})
        page = {
            "findings": [shown_finding(f, row["id"], text) for f in checked.get("findings") or ()],
            "failures": self.failures.get(row["id"], []),
            "read_share": checked.get("read_share"),
            "unverified": len(checked.get("unverified", ())),
        }
        if not with_text:
            return page
        segments = tuple(Segment(**each) for each in row.get("segments") or ())
        scenes = split_scenes(Story(row["id"], text, segments=segments))
        evidence = self.scored.get(row["id"], {}).get("evidence", {})
        # The cast's scene numbers would mislead if scenes are now cut otherwise than they were.
        is_cut_alike = checked.get("scenes") == len(scenes)
        return page | {
            "text": text,
            "prompt": row.get("prompt"),
            "scenes": [[each.start, each.end, each.words, each.title] for each in scenes],
            "loops": _spans(evidence.get("repeated_share", ())),
            "criticisms": self._criticisms.get(row["id"], []),
            "unread": _spans(checked.get("unread", ())),
            "skipped": _spans(asdict(each) for each in segments if each.kind in SKIPPED_KINDS),
            "cast": (checked.get("cast") or []) if is_cut_alike else [],
            "ties": checked.get("ties") or [],
            "verdicts": self._verdicts.get(row["id"], []),
        }


def _spans(located: Iterable[Document]) -> list[list[int]]:
    return [[each["start"], each["end"]] for each in located]


def _verdicts(judge: Document) -> Iterator[tuple[str, Document]]:
    def said(row: Document, verdict: str) -> Document:
        rater = f" ({row['rater']})" if len(judge["judges"]) > 1 else ""
        reason = row.get("reason") or ""
        return {"criterion": row["criterion"] + rater, "verdict": verdict, "reason": reason}

    for rating in judge.get("ratings", ()):
        yield rating["story_id"], said(rating, f"{rating['score']:.3g}")
    for vote in judge.get("votes", ()):
        for side, rival, letter in (("left", "right", "A"), ("right", "left", "B")):
            outcome = _OUTCOMES[side][vote["winner"]]
            yield vote[f"{side}_id"], said(vote, f"{outcome} as {letter} against {vote[rival]}")


MAX_CHARACTERS = 30_000_000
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
    kept, room = set(), MAX_CHARACTERS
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
