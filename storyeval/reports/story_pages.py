"""What the report holds of each story, for the browser to draw on demand."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from storyeval.core import Segment, Story
from storyeval.core.story import SKIPPED_KINDS
from storyeval.reports.findings import shown_finding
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
