"""Which way a criterion runs. A row's `better` is `lower` where less of it is better."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import LabelTable
from storyeval.core.formatting import bare_name
from storyeval.labels.select import as_names, resolve_names
from storyeval.stats.votes import row_keys

_NAMED_BY = ("criterion", "rater")


def is_lower(rows: pd.DataFrame) -> pd.Series:
    return rows["better"].eq("lower") if "better" in rows else pd.Series(False, rows.index)


def mark_lower(tables: Sequence[LabelTable], names: Iterable[str]) -> list[LabelTable]:
    """The tables with `better` set to `lower` for these criteria, metrics or raters."""
    if not (names := as_names(names)):
        return list(tables)
    known = {name for table in tables for name in _names(table)}
    wanted = set(map(bare_name, resolve_names(known, names, "criterion or rater")))
    marked = []
    for table in tables:
        rows, own = table.frame, [name for name in _names(table) if bare_name(name) in wanted]
        better = rows.get("better", pd.Series(None, rows.index, dtype=object))
        better = better.mask(rows.filter(_NAMED_BY).isin(own).any(axis=1), "lower")
        marked.append(replace(table, frame=rows.assign(better=better)))
    return marked


def names_in(table: LabelTable, names: Iterable[str]) -> list[str]:
    """Those of the names that the table has."""
    known = set(map(bare_name, _names(table)))
    return [name for name in as_names(names) if bare_name(name) in known]


def _names(table: LabelTable) -> set[str]:
    rows = table.frame.filter(_NAMED_BY)
    return {name for column in rows for name in rows[column].dropna().unique()}


_MIN_SHARED_ITEMS = 10

_MIN_T = 3.0

_MIN_CORRELATION = 0.3


def opposed_pairs(rows: pd.DataFrame) -> list[tuple[str, str]]:
    """Each rater and criterion whose ratings clearly fall as the other raters' rise."""
    item = rows["score"].groupby(row_keys(rows, ("story_id", "system", "criterion")))
    rest = (item.transform("sum") - rows["score"]) / (item.transform("size") - 1).replace(0, np.nan)
    pairs = pd.DataFrame({"own": rows["score"], "rest": rest}).dropna()
    by = [rows[name][pairs.index] for name in ("rater", "criterion")]
    centred = pairs - pairs.groupby(by).transform("mean")
    sums = (centred**2).assign(both=centred.prod(axis=1), n=1).groupby(by).sum()
    r = (sums["both"] / np.sqrt(sums["own"] * sums["rest"])).clip(-0.999, 0.999)
    t = r * np.sqrt((sums["n"] - 2).clip(0) / (1 - r**2))
    return list(
        sums.index[(sums["n"] >= _MIN_SHARED_ITEMS) & (t < -_MIN_T) & (r < -_MIN_CORRELATION)]
    )
