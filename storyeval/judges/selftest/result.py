"""What `selftest` returns. Each `Mean` is a share, with a 95% interval that resamples stories."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

from storyeval.core.records import Record
from storyeval.judges.result import PanelResult
from storyeval.stats.means import Mean

if TYPE_CHECKING:
    import pandas as pd

Fitness = Literal["fit", "unfit", "undecided"]


class PerturbationOutcome(Record):
    """How often a judge preferred the original, the perturbed copy or neither."""

    damage: str
    """The perturbation's name."""
    description: str
    original: Mean
    damaged: Mean
    tie: Mean


class MissedPerturbation(Record):
    """A perturbed copy that the judge preferred to its original, with the judge's reason."""

    story_id: str
    damage: str
    reason: str


class JudgeAssessment(Record):
    judge: str
    verdict: Fitness = "undecided"
    summary: str = "Undecided: replies are still to come."
    prefers_original: Mean
    damages: tuple[PerturbationOutcome, ...]
    prefers_first: Mean
    identical_called_same: Mean
    prefers_longer: Mean
    failed: int
    asked: int
    misses: tuple[MissedPerturbation, ...]


class SelftestResult(PanelResult):
    stories: int
    judges: tuple[JudgeAssessment, ...]

    def to_frame(self) -> "pd.DataFrame":
        """How often each judge preferred the original, for each perturbation."""
        import pandas as pd

        return pd.DataFrame(
            {"judge": judge.judge, "damage": each.damage, **asdict(each.original)}
            for judge in self.judges
            for each in judge.damages
        )
