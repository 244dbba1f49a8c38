"""What a sweep or a review of episodes returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from storyeval.core import Failure, Result, counted, listed
from storyeval.gym.ratings import dimensions, gym_rubric
from storyeval.gym.transcript import Row
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd

    from storyeval.ranking.api import RankResult


@dataclass(frozen=True)
class GymResult(Result):
    signature: str
    episodes: tuple[Row, ...] = field(repr=False)
    models: tuple[Row, ...] = field(repr=False)
    personas: tuple[Row, ...] = field(repr=False)
    ratings: tuple[Row, ...] = field(repr=False)
    """The judges' and people's, as `rank` and `validate` take them."""
    leaderboards: "RankResult | None" = field(repr=False)
    people: "RankResult | None" = field(repr=False)
    """Plackett-Luce boards from people's ratings."""
    validation: Row | None = field(repr=False)
    usage: Usage
    dry_run: bool
    pending: int
    is_unfinished: bool
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    report: Path | None = None

    @property
    def summary(self) -> list[str]:
        if self.dry_run:
            return [f"This would take {self.usage.describe()}."]
        return [*self._standings(), *self._conduct()]

    def to_dict(self) -> Row:
        return {
            "signature": self.signature,
            "summary": self.summary,
            "composites": list(gym_rubric().averages),
            "dimensions": dimensions(),
            "models": list(self.models),
            "personas": list(self.personas),
            "episodes": list(self.episodes),
            "leaderboards": self.leaderboards and self.leaderboards.to_dict(),
            "people": self.people and self.people.to_dict(),
            "validation": self.validation,
            "usage": self.usage.to_dict(),
            "dry_run": self.dry_run,
            "notes": list(self.notes),
            "failures": [failure.to_dict() for failure in self.failures],
            "pending": self.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each episode."""
        import pandas as pd

        about = ("id", "system", "persona", "ended", "error")
        return pd.DataFrame(
            {key: each[key] for key in about}
            | {"overrides": None if each["overrides"] is None else len(each["overrides"])}
            | each["scores"]
            for each in self.episodes
        )

    def _standings(self) -> Iterator[str]:
        composites = gym_rubric().averages
        if self.is_unfinished:
            yield "This run is unfinished, so its figures cover only what has been done so far."
        for board in self.leaderboards.boards if self.leaderboards else ():
            yield f"{board.criterion}: {board.summary}"
        for model in () if self.leaderboards else self.models:
            means = [f"{n} {s['mean']:.2f}" for n, s in model["scores"].items() if n in composites]
            if means:
                yield f"{model['system']} scores {listed(means)}, out of 5."
        if not (self.is_unfinished or any(model["scores"] for model in self.models)):
            yield "No episode has a judge's scores."
        for board in self.people.boards if self.people else ():
            if board.criterion in (*composites, "overall"):
                yield f"By people, on {board.criterion}: {board.summary}"
        if self.validation:
            yield self.validation["summary"]

    def _conduct(self) -> Iterator[str]:
        def total(key: str) -> int:
            return sum(model[key] or 0 for model in self.models)

        if turns := total("turns_examined"):
            overrides = total("overrides")
            yield f"The story overrode the user in {overrides:,} of {counted(turns, 'turn')}."
        if degraded := total("degraded_steps"):
            yield (
                f"{degraded:,} of the storytellers' {counted(total('steps'), 'reply')} were "
                "malformed, and their episodes went on with what could be used."
            )
        if failed := total("failed"):
            yield f"{failed:,} of {counted(total('episodes'), 'episode')} failed and went unscored."
