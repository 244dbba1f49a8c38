"""The table of `compare`: each system's quality, cost and continuity errors."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from pydantic import Field

from storyeval.continuity.rates import SystemRates
from storyeval.continuity.result import CheckResult
from storyeval.core import Note, Story
from storyeval.core.records import NotedRecord, Result
from storyeval.corpus.collection import Corpus
from storyeval.generators.attempt import USAGE_COLUMNS
from storyeval.generators.result import GenerateResult, SystemSummary
from storyeval.ranking.result import RankResult, Standing
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd


class ComparedSystem(SystemSummary):
    """One row of the table. Each `_low` and `_high` bounds a 95% interval."""

    quality: float | None
    """Its strength on the broadest criterion."""
    quality_low: float | None
    quality_high: float | None
    controlled: float | None
    """That strength, controlled for length."""
    controlled_low: float | None
    controlled_high: float | None
    findings: int | None
    findings_per_10k: float | None
    findings_per_10k_low: float | None
    findings_per_10k_high: float | None


class CompareResult(NotedRecord, Result):
    criterion: str | None
    """None if the systems were not ranked on one scale."""
    systems: tuple[ComparedSystem, ...] = Field(repr=False)
    """The highest quality first."""

    @classmethod
    def of(
        cls, generated: GenerateResult, own: Corpus, results: Mapping[str, Result]
    ) -> "CompareResult":
        """`own` has the stories written elsewhere, and `results` the later stages' by name."""
        ranked, checked = results.get("rank"), results.get("check")
        criterion, raw, controlled, notes = None, {}, {}, []
        if isinstance(ranked, RankResult) and (boards := ranked.broadest_boards()):
            if len(boards) > 1:
                text = "Some systems never met, so their qualities are not on one scale."
                notes = [Note.info("disconnected_systems", text)]
            else:
                criterion = boards[0].criterion
                raw, controlled = ranked.standings(criterion), ranked.standings(criterion, "length")
                notes = list(_notes_on_length_control(ranked, criterion))
        rates = {}
        if isinstance(checked, CheckResult):
            rates = {row["system"]: row for row in checked.systems}
            notes += [note for note in checked.notes if note.code == "no_rates"]
        rows = [
            ComparedSystem(
                **dict(summary),
                **_strength_columns("quality", raw.get(summary.system)),
                **_strength_columns("controlled", controlled.get(summary.system)),
                **_finding_columns(rates.get(summary.system)),
            )
            for summary in (*generated.summaries, *(_summarise(name, own) for name in own.systems))
        ]
        rows.sort(key=lambda row: (row.quality is None, -(row.quality or 0)))
        return cls(criterion=criterion, systems=tuple(rows), notes=tuple(notes))

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            [row.model_dump(exclude={"events", "signature"}) for row in self.systems]
        )


def _notes_on_length_control(ranked: RankResult, criterion: str) -> Iterator[Note]:
    for each in ranked.controls:
        if (each.criterion, each.control) == (criterion, "length") and each.reason:
            text = f"Quality could not be controlled for length: {each.reason}"
            yield Note.info("length_not_controlled", text)
    raw, controlled = (
        [board.has_intervals for board in ranked.broadest_boards(control)]
        for control in (None, "length")
    )
    if any(raw) and controlled and not any(controlled):
        text = "Quality net of length has no intervals here, so take it as a hint only."
        yield Note.info("no_controlled_intervals", text)


def _strength_columns(name: str, standing: Standing | None) -> dict[str, Any]:
    values = (standing.strength, standing.low, standing.high) if standing else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _finding_columns(rates: SystemRates | None) -> dict[str, Any]:
    names = ("findings", "findings_per_10k", "findings_per_10k_low", "findings_per_10k_high")
    return {name: rates.get(name) if rates else None for name in names}


def _summarise(system: str, corpus: Corpus) -> SystemSummary:
    """A system of the user's. Its cost is known if it has the columns that `generate` writes."""
    stories = [story for story in corpus if story.system == system]
    readable = [story for story in stories if not story.unreadable]
    return SystemSummary(
        system=system,
        signature=None,
        complete=len(readable),
        failed=len(stories) - len(readable),
        pending=0,
        words=fmean(count_words(story.prose) for story in readable) if readable else None,
        **{column: _mean_of(column, readable) for column in USAGE_COLUMNS},
        estimated=False,
        events={},
    )


def _mean_of(column: str, stories: Sequence[Story]) -> float | None:
    try:
        mean = fmean(float(story.extra[column]) for story in stories)
    except (KeyError, TypeError, ValueError):
        return None
    return mean if 0 <= mean < float("inf") else None
