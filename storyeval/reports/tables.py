"""A run's figures as tables for a paper or a spreadsheet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from storyeval.authorship.result import AuthorshipResult
from storyeval.continuity.result import CheckResult
from storyeval.core import choose
from storyeval.generators.comparison import CompareResult
from storyeval.gym.result import GymResult
from storyeval.metrics.result import ScoreResult
from storyeval.reports.ranking import (
    METHODS,
    RunRanking,
    judge_names,
    rankings_of,
    strength_column,
    unranked_means,
)
from storyeval.reports.run import Run
from storyeval.reports.table import Cell, Column, Table
from storyeval.reports.validation import validation_view

_SOURCES = ("people", "labels", "judge")
_HEADLINES = (
    *("contradictions", "cost", "tokens"),
    *("words", "repeated_share", "mattr", "bertscore", "rougeL", "inter_repetition"),
)
_MEANS = {"pairwise": "share of pairs won", "editor": "criticisms per 10,000 words"}
_MAX_COLUMNS = 5
_BRACKETS = "Brackets hold 95% intervals."
_OWN_N = "a figure that rests on another number gives its own."


def main_table(run: Run, names: Sequence[str] = (), *, every: bool = False) -> Table:
    """A row a system, best first: the columns named, or `every` one, or a few that fit a page."""
    whole = _whole_table(run)
    if every and not names:
        return whole
    known = {column.name: column for column in whole.columns}
    aliases = {column.alias: column.name for column in whole.columns}
    chosen = dict.fromkeys(aliases.get(name, name) for name in names) or _default_columns(
        [name for name, column in known.items() if not column.is_empty]
    )
    return replace(whole, columns=[choose(name, known, "column") for name in chosen])


def all_tables(run: Run) -> dict[str, Table]:
    """By file name. Between them they hold every column of `main_table`."""
    whole = _whole_table(run)
    groups: dict[str, list[Column]] = {}
    for column in whole.columns:
        source = column.name.partition(":")[0]
        title = f"ranking-{source}" if source in _SOURCES else "metrics"
        groups.setdefault(title, []).append(column)
    tables = {"systems": main_table(run)}
    tables |= {title: replace(whole, columns=own) for title, own in groups.items()}
    if validation := run.gym.validation if run.gym else run.validate:
        tables["agreement"] = validation_view(validation).agreement
    return tables


def _default_columns(names: Sequence[str]) -> list[str]:
    """One criterion is a detail only where `judge` or `people` speaks for them all."""
    details = [name for name in names if ":" in name and name.partition(":")[0] in names]
    quality = [name for name in names if name.partition(":")[0] in _SOURCES]
    ranked = [*quality, *(name for name in _HEADLINES if name in names), *names]
    return [name for name in dict.fromkeys(ranked) if name not in details][:_MAX_COLUMNS]


def _whole_table(run: Run) -> Table:
    if run.gym:
        return _gym_table(run.gym)
    if run.authorship:
        return _authorship_table(run.authorship)
    columns = [column for ranking in rankings_of(run) for column in _strength_columns(ranking)]
    sizes = Counter(story.system for story in run.stories)
    ranked = [system for column in columns for system in column.cells]
    columns += _judge_columns(run)
    if run.check:
        columns.append(_contradictions_column(run.check))
    if run.compare:
        columns += _cost_columns(run.compare)
    if run.score:
        columns += _metric_columns(run.score)
    rows = {system: sizes.get(system) for system in (*ranked, *sizes)}
    caption = f"{_BRACKETS} n counts a system's stories; {_OWN_N}"
    # A withheld rate keeps its column, whose meaning gives the reason.
    kept = [each for each in columns if not each.is_empty or each.name == "contradictions"]
    return Table("system", rows, kept, caption)


def _strength_columns(ranking: RunRanking) -> Iterator[Column]:
    for board in ranking.result.raw_boards:
        # Groups that never met share no scale, so each has a column of its own.
        group = f" (group {board.group})" if board.group else ""
        full_name = f"{ranking.source}:{board.criterion}{group}"
        is_main = board.criterion == ranking.result.broadest_criterion and not group
        method, scope = METHODS[board.method], f", on {board.criterion}" if is_main else ""
        meaning = f"{method.measure} from the {method.label}s of {ranking.rater}{scope}"
        column = strength_column(ranking.source if is_main else full_name, board)
        yield replace(column, meaning=meaning, alias=full_name)


def _judge_columns(run: Run) -> Iterator[Column]:
    if run.judge:
        meaning = f"{_MEANS.get(run.judge.rubric.kind, 'mean rating')}, by {judge_names(run)}"
        for criterion, rows in unranked_means(run).items():
            cells = {system: Cell(row["mean"], n=row["n"]) for system, row in rows.items()}
            yield Column(f"judge:{criterion}", cells, None, meaning)


def _contradictions_column(check: CheckResult) -> Column:
    if reason := check.coverage.why_unrated:
        return Column("contradictions", {}, "lower", f"not given. {reason.rstrip('.')}")
    cells = {
        row["system"]: Cell(
            row["findings_per_10k"],
            row["findings_per_10k_low"],
            row["findings_per_10k_high"],
            row["stories"],
        )
        for row in check.systems
    }
    meaning = f"the check's findings per 10,000 words. {check.coverage.describe().rstrip('.')}"
    return Column("contradictions", cells, "lower", meaning)


def _cost_columns(compare: CompareResult) -> Iterator[Column]:
    meaning = "the mean for a finished story"
    if any(row.estimated for row in compare.systems):
        meaning += ", with tokens estimated from the text"
    for name in ("cost", "tokens", "calls"):
        cells = {row.system: Cell(getattr(row, name), n=row.complete) for row in compare.systems}
        yield Column(name, cells, "lower", meaning)


def _metric_columns(score: ScoreResult) -> Iterator[Column]:
    for metric in score.metrics:
        name = metric.name
        cells = {s.system: Cell.of(s.means[name], s.intervals[name]) for s in score.system_scores}
        yield Column(name, cells, metric.better)


def _gym_table(gym: GymResult) -> Table:
    columns = []
    for name in (*gym.composites, *gym.dimensions):
        means = {model.system: model.scores[name] for model in gym.models if name in model.scores}
        if cells := {system: Cell.of(each.mean, each) for system, each in means.items()}:
            columns.append(Column(name, cells, "higher"))
    caption = f"Mean ratings from 1 to 5. {_BRACKETS} n counts a system's episodes; {_OWN_N}"
    return Table("system", {model.system: model.episodes for model in gym.models}, columns, caption)


def _authorship_table(authorship: AuthorshipResult) -> Table:
    columns = []
    for task in authorship.scored_tasks:
        cells = {m.method: Cell(m.macro_f1, m.low, m.high, task.n) for m in task.methods}
        columns.append(Column(task.label, cells | {"chance": Cell(task.chance)}, "higher"))
    rows = dict.fromkeys(method for column in columns for method in column.cells)
    caption = (
        f"Macro-F1 on prompts that were not trained on. {_BRACKETS} n counts the cases tested."
    )
    return Table("method", rows, columns, caption)
