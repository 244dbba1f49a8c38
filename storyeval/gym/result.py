"""What `run_episodes` and `review_episodes` return."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from storyeval.core.records import NotedRecord, Record, Result
from storyeval.gym.ratings import EpisodeRatingRow
from storyeval.gym.transcript import EpisodeMessage, Override, StepOutcome
from storyeval.llm import Usage
from storyeval.ranking.result import Board, RankResult
from storyeval.stats.means import Mean
from storyeval.validation.result import ValidateResult

if TYPE_CHECKING:
    import pandas as pd


class EpisodeRating(Record):
    rater: str
    kind: str
    criterion: str
    score: float
    reason: str | None


class EpisodeResult(Record):
    id: str
    system: str
    persona: str
    prompt: str | None
    title: str | None
    ended: str | None
    error: str | None
    story_turns: int
    scores: dict[str, float]
    """The judges' means. People's ratings are only in `ratings`, and are ranked apart."""
    ratings: tuple[EpisodeRating, ...]
    messages: tuple[EpisodeMessage, ...]
    overrides: tuple[Override, ...] | None
    """None until a judge has looked."""
    steps: tuple[StepOutcome, ...]


class WorstEpisode(Record):
    id: str
    system: str
    persona: str
    score: float
    """The mean of StoryQ and UX."""


class EpisodeTotals(Record):
    """Counts and mean scores over a group of episodes."""

    episodes: int
    failed: int
    scores: dict[str, Mean]
    worst: WorstEpisode | None
    overrides: int | None
    turns_examined: int
    steps: int
    degraded_steps: int


class StorytellerTotals(EpisodeTotals):
    system: str


class PersonaTotals(EpisodeTotals):
    persona: str


class GymResult(Result, NotedRecord):
    signature: str
    summary: tuple[str, ...] = ()
    composites: tuple[str, ...]
    dimensions: tuple[str, ...]
    models: tuple[StorytellerTotals, ...] = Field(repr=False)
    """The best first, as are `personas`."""
    personas: tuple[PersonaTotals, ...] = Field(repr=False)
    episodes: tuple[EpisodeResult, ...] = Field(repr=False)
    leaderboards: RankResult | None = Field(repr=False)
    people: RankResult | None = Field(repr=False)
    """Plackett-Luce boards from people's ratings."""
    validation: ValidateResult | None = Field(repr=False)
    usage: Usage
    dry_run: bool
    ratings: tuple[EpisodeRatingRow, ...] = Field(default=(), exclude=True, repr=False)
    """The judges' and people's, as one table. Like the two fields below, it is not saved."""
    is_unfinished: bool = Field(default=False, exclude=True)
    report: Path | None = Field(default=None, exclude=True)

    @property
    def main_people_boards(self) -> list[Board]:
        """People's boards on the composites and on `overall`."""
        boards = self.people.boards if self.people else ()
        return [board for board in boards if board.criterion in (*self.composites, "overall")]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each episode."""
        import pandas as pd

        return pd.DataFrame(
            each.model_dump(include={"id", "system", "persona", "ended", "error"})
            | {"overrides": None if each.overrides is None else len(each.overrides)}
            | each.scores
            for each in self.episodes
        )
