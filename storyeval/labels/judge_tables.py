"""Naming the judges and metrics in label tables, and matching their criteria to people's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from storyeval.core import Failure, LabelTable, Note, counted, listed, option
from storyeval.core.formatting import bare_name
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.labels.scales import Scale, off_scale, outlier_warnings
from storyeval.labels.select import is_metric, unlabelled_rows

EVERY = "\x00every"
"""The criterion of labels that apply to every criterion."""


@dataclass(frozen=True, eq=False)
class JudgeTable:
    """A table whose rows have `judge`, `metric`, and a `criterion` of people's or EVERY.

    Where it is neither, it is missing. `asked` keeps the table's own name for it.
    """

    kind: str
    source: str
    rows: pd.DataFrame
    blank: pd.DataFrame
    """The rows with no label, named in the same way."""
    off_scale: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["judge", "criterion"])
    )


def name_judges(
    tables: Sequence[LabelTable], criteria: Sequence[str], notes: list[Note]
) -> Iterator[JudgeTable]:
    """Name each row's judge or metric, and match its criterion to one of people's `criteria`."""
    spelling = {bare_name(name): name for name in criteria} | {name: name for name in criteria}
    taken: set[tuple[str, str]] = set()
    for number, table in enumerate(tables, start=1):
        blank = unlabelled_rows(table)
        rows = pd.concat([table.frame, blank], ignore_index=True) if len(blank) else table.frame
        own = rows["criterion"]
        rows = rows.assign(asked=own)
        known = own.map({n: spelling.get(n, spelling.get(bare_name(n))) for n in own.unique()})
        # A wide table's columns are criteria, unless they are raters and the criterion is absent.
        metric = is_metric(rows) | (table.wide & known.isna() & (own != DEFAULT_CRITERION))
        judge = rows["rater"] if "rater" in rows else pd.Series(None, rows.index, dtype=object)
        judge = judge.fillna(Path(table.source).stem).astype(object)
        judge = judge.mask(metric & (own != DEFAULT_CRITERION), _metric_names(judge, own, metric))
        criterion = known.astype(object).mask(metric, EVERY)
        for name, index in rows[~metric].groupby(judge[~metric], sort=False).groups.items():
            named = own[index].unique()
            is_general = len(criteria) == 1 or named[0] == DEFAULT_CRITERION
            if len(named) == 1 and known[index].isna().all() and is_general:
                criterion[index] = EVERY
                text = f"{name} gave only {named[0]!r}, which is compared with {listed(criteria)}."
                notes.append(Note.info("single_criterion", text))
        pairs = set(zip(judge, criterion.fillna(""), strict=True))
        again = {name for name, _ in pairs & taken}
        judge = judge.mask(judge.isin(again), judge + f" (table {number})")
        taken |= pairs
        rows, size = rows.assign(judge=judge, metric=metric, criterion=criterion), len(table.frame)
        labelled = rows.iloc[:size].set_axis(table.frame.index)
        blank = rows.iloc[size:].assign(failure_id=blank["failure_id"].to_numpy())
        yield JudgeTable(table.kind, table.source, labelled, blank)


def _metric_names(rater: pd.Series, column: pd.Series, metric: pd.Series) -> pd.Series:
    """Name a metric by its column, and by its rater too if several raters filled that column."""
    shared = rater[metric].groupby(column[metric]).nunique() > 1
    return column.astype(object).mask(column.isin(shared.index[shared]), rater + "/" + column)


def check_judge_scales(
    table: JudgeTable, scales: dict[str, Scale], *, stated: bool, stage: str, notes: list[Note]
) -> tuple[JudgeTable, list[Failure]]:
    """Turn judges' ratings outside people's scale into failures.

    The new column `own_scale` marks metrics, and judges that plainly use another scale.
    """
    rows = table.rows.assign(own_scale=table.rows["metric"])
    if table.kind != "ratings":
        return replace(table, rows=rows), []
    if not scales:
        notes += outlier_warnings(rows[~rows["metric"]], table.source)
        return replace(table, rows=rows), []
    failures: list[Failure] = []
    failed = pd.Series(False, rows.index)
    widest = Scale(min(s.low for s in scales.values()), max(s.high for s in scales.values()))
    for judge, given in rows[~rows["metric"]].groupby("judge", sort=False):
        if not stated and _has_own_scale(given["score"], widest):
            rows.loc[given.index, "own_scale"] = True
            notes.append(
                Note.warning(
                    "judge_own_scale",
                    f"most of {judge}'s scores lie outside people's scale of {widest}, so it "
                    "is read as having a scale of its own. "
                    f"Set {option('scale')} if they are failures.",
                )
            )
            continue
        for criterion, part in given.groupby("criterion", sort=False):
            named = part.assign(
                rater=judge, criterion="every criterion" if criterion == EVERY else criterion
            )
            outside, found = off_scale(named, scales.get(criterion, widest), stage)
            failed[part.index] = outside
            failures += found
    if failures and not stated:
        counts = (f"{name} {n:,}" for name, n in rows["judge"][failed].value_counts().items())
        notes.append(
            Note.info(
                "off_scale_scores",
                f"Failures: {counted(len(failures), 'score')} outside {widest}, the scale that "
                f"people's ratings imply ({listed(counts)}). "
                f"Set {option('scale')} if the scale is different.",
            )
        )
    return replace(table, rows=rows[~failed], off_scale=rows[failed]), failures


def _has_own_scale(scores: pd.Series, people: Scale) -> bool:
    """Whether the scores are mostly above people's scale, or are probabilities below it."""
    are_probabilities = people.low >= 1 and scores.between(0, 1).all() and scores.nunique() > 3
    return bool(are_probabilities or (scores > people.high).mean() > 0.5)
