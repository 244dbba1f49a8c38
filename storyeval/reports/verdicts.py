"""A judge's stored ratings or votes as a number for each story."""

from collections import defaultdict
from dataclasses import dataclass

from storyeval.runs.folder import Document

_LEFT_SHARE = {"left": 1.0, "tie": 0.5, "right": 0.0}


@dataclass(frozen=True, slots=True)
class Verdict:
    story_id: str
    criterion: str
    value: float
    """A rating, or 1, a half or 0 for a pair won, tied or lost. Higher is better."""
    rival: str | None = None
    """The other system of a pair."""
    is_composite: bool = False


def story_verdicts(judge: Document) -> list[Verdict]:
    """From the judge's main table. As in `rank`, two orders that disagree make a tie."""
    if judge.get("rubric", {}).get("kind") != "pairwise":
        return [
            Verdict(row["story_id"], row["criterion"], row["score"], None, table == "composites")
            for table in ("ratings", "composites")
            for row in judge.get(table, ())
            if row["score"] is not None
        ]
    pairs: dict[tuple[str, ...], set[float]] = defaultdict(set)
    for vote in judge["votes"]:
        share, hearing = _LEFT_SHARE[vote["winner"]], (vote["pair_id"], vote["rater"])
        pairs[vote["left_id"], vote["right"], vote["criterion"], *hearing].add(share)
        pairs[vote["right_id"], vote["left"], vote["criterion"], *hearing].add(1 - share)
    return [
        Verdict(story_id, criterion, shares.pop() if len(shares) == 1 else 0.5, rival)
        for (story_id, rival, criterion, *_), shares in pairs.items()
    ]
