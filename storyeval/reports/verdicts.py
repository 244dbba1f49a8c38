"""A judge's stored ratings or votes as a number for each story."""

from dataclasses import dataclass

from storyeval.judges.pairwise import outcomes_of
from storyeval.runs.folder import Document


@dataclass(frozen=True, slots=True)
class StoryVerdict:
    story_id: str
    criterion: str
    value: float
    """A rating, or 1, a half or 0 for a pair won, tied or lost. Higher is better."""
    rival: str | None = None
    """The other system of a pair."""
    is_composite: bool = False


def story_verdicts(judge: Document) -> list[StoryVerdict]:
    """From the judge's main table. As in `rank`, two orders that disagree make a tie."""
    if judge.get("rubric", {}).get("kind") != "pairwise":
        return [
            StoryVerdict(
                row["story_id"], row["criterion"], row["score"], None, table == "composites"
            )
            for table in ("ratings", "composites")
            for row in judge.get(table, ())
            if row["score"] is not None
        ]
    return [
        StoryVerdict(each.vote[f"{side}_id"], each.vote["criterion"], share, each.vote[rival])
        for each in outcomes_of(judge["votes"])
        for side, rival, share in (("left", "right", each.share), ("right", "left", 1 - each.share))
    ]
