"""From an estimate to a board: intervals, rank ranges, paired tests, and their words.

Each system's plain record: its mean or win rate, and its worst cases.

What a board is about, and the sets of systems that get a board each.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from storyeval.core import Note, Signature
from storyeval.ranking import notes as wording
from storyeval.ranking.result import Board, Pair, Standing, WorstCase
from storyeval.stats.arrays import Floats, Ints, finite, ratio
from storyeval.stats.estimate import Estimate
from storyeval.stats.paired_tests import PairedTests, paired_tests
from storyeval.stats.resampling import ALPHA, MIN_UNITS, Resampling


@dataclass(frozen=True)
class Heading:
    criterion: str
    resampling: Resampling
    group: int | None = None
    metric: bool = False
    failures: Mapping[str, int] = field(default_factory=dict)
    """The labels of each system that were left out as failures."""
    scale: tuple[float, float] | None = None
    """Of ratings. No interval passes its ends."""


def groups_of(
    rows: pd.DataFrame, groups: Ints, heading: Heading
) -> Iterator[tuple[pd.DataFrame, Heading]]:
    if not groups.any():
        yield rows, heading
        return
    for number in range(groups.max() + 1):
        yield rows[groups == number], replace(heading, group=number + 1)


Records = dict[str, dict[str, Any]]
"""For each system, the fields of its `Standing` that need no fit."""

_WORST_SHOWN = 3


def rating_records(ratings: pd.DataFrame) -> Records:
    records = {}
    for system, rows in ratings.groupby("system"):
        by_story = rows.groupby("story_id")
        means = by_story["score"].mean().sort_values(kind="stable")
        prompts = by_story["prompt_id"].first().dropna() if "prompt_id" in rows else None
        records[system] = {
            "n": len(rows),
            "prompts": None if prompts is None else prompts.nunique(),
            "mean": float(rows["score"].mean()),
            "worst_tenth": _lowest_tenth(means.to_numpy()),
            "worst": tuple(
                WorstCase(story, None if prompts is None else prompts.get(story), float(value))
                for story, value in means.iloc[:_WORST_SHOWN].items()
            ),
        }
    return records


def vote_records(votes: pd.DataFrame) -> Records:
    system, names = pd.factorize(pd.concat([votes["left"], votes["right"]]), sort=True)
    share = np.concatenate([votes["outcome"], 1 - votes["outcome"]])
    prompt, prompts = np.full(len(votes), -1), []
    if "prompt_id" in votes:
        prompt, prompts = pd.factorize(votes["prompt_id"], sort=True)
    prompt = np.tile(prompt, 2)
    records = {}
    ends = np.cumsum(np.bincount(system))[:-1]
    for name, rows in zip(names, np.split(np.argsort(system), ends), strict=True):
        known = rows[prompt[rows] >= 0]
        met, place = np.unique(prompt[known], return_inverse=True)
        rates = np.bincount(place, share[known]) / np.bincount(place)
        order = np.argsort(rates, kind="stable")
        records[name] = {
            "n": len(rows),
            "prompts": len(met) or None,
            "win_rate": float(share[rows].mean()),
            "worst_tenth": _lowest_tenth(rates[order]),
            "worst": tuple(
                WorstCase(None, prompts[met[index]], float(rates[index]))
                for index in order[:_WORST_SHOWN]
            ),
        }
    return records


def _lowest_tenth(ascending: Floats) -> float | None:
    return finite(ascending[: math.ceil(len(ascending) / 10)].mean()) if len(ascending) else None


def share_of_prompts_won(ratings: pd.DataFrame, systems: tuple[str, ...]) -> Floats:
    """How often the row's system outscored the column's, on one prompt and for one rater."""
    keys = [name for name in ("prompt_id", "rater") if name in ratings]
    table = np.empty((0, len(systems)))
    if "prompt_id" in keys:
        means = ratings.groupby([*keys, "system"], dropna=False)["score"].mean()
        table = means.unstack("system").reindex(columns=list(systems)).to_numpy()
    shares = np.empty((len(systems), len(systems)))
    for row in range(len(systems)):
        met = table[~np.isnan(table[:, row])]
        signs = np.sign(met[:, [row]] - met)
        shares[row] = 0.5 + ratio(np.nansum(signs, axis=0), (~np.isnan(signs)).sum(axis=0)) / 2
    np.fill_diagonal(shares, 0.5)
    return shares


_MAX_MORE_PROMPTS = 100_000


def assemble(
    heading: Heading,
    fit: Estimate,
    records: Records,
    *,
    method: str,
    n: int,
    units: int,
    control: str | None = None,
    win_probability: Floats | None = None,
    notes: Sequence[str] = (),
    **settings: object,
) -> Board:
    """`settings` go into the signature. Win probabilities default to Bradley-Terry's."""
    tests = paired_tests(fit)
    rank = 1 + (tests.difference < 0).sum(axis=1)
    order = np.argsort(rank, kind="stable")
    if win_probability is None:
        win_probability = special.expit(tests.difference)
    resampling = heading.resampling
    signature = Signature.of(
        method,
        1,
        **settings,
        control=control,
        prior=fit.prior or None,
        resample=resampling.unit,
        resamples=resampling.count,
        refit="linearised" if fit.linearised else "full",
        interval="t-widened-percentile",
        tests="holm",
        seed=resampling.seed,
    )
    standings = _standings(heading, fit, tests, rank, records)
    pairs = _pairs(fit, tests, order)
    place = {fit.systems[index]: number for number, index in enumerate(order)}
    board = Board(
        criterion=heading.criterion,
        control=control,
        group=heading.group,
        method=method,
        signature=str(signature),
        metric=heading.metric,
        resampled=resampling.unit,
        units=units,
        n=n,
        summary="",
        systems=tuple(standings[index] for index in order),
        pairs=pairs,
        neighbours=tuple(pair for pair in pairs if place[pair.worse] - place[pair.better] == 1),
        win_probability=tuple(
            tuple(map(finite, row)) for row in win_probability[np.ix_(order, order)].tolist()
        ),
    )
    said = (*notes, *wording.cautions(board, fit), *wording.close_calls(board))
    said = tuple(Note.info("uncoded", text) for text in said)
    return board.model_copy(update={"summary": wording.summary(board), "notes": said})


def _standings(
    heading: Heading, fit: Estimate, tests: PairedTests, rank: Ints, records: Records
) -> list[Standing]:
    (low, high), (best, worst) = fit.limits(), tests.rank_ranges()
    if heading.scale:
        # An adjusted mean can itself pass an end, and its interval must still hold it.
        low = np.maximum(low, np.minimum(heading.scale[0], fit.strength))
        high = np.minimum(high, np.maximum(heading.scale[1], fit.strength))
    is_placed = (fit.units >= MIN_UNITS) & (fit.draws.shape[1] > 0)
    missing, unbounded = np.isnan(fit.draws).sum(axis=1), fit.unbounded
    standings = []
    for index, system in enumerate(fit.systems):
        record = records[system]
        flags = {
            "unbeaten": fit.tier is not None and record.get("win_rate") == 1,
            "winless": fit.tier is not None and record.get("win_rate") == 0,
            "unbounded": unbounded[index],
            "few_prompts": fit.units[index] < MIN_UNITS,
        }
        standings.append(
            Standing(
                system,
                float(fit.strength[index]),
                finite(low[index]),
                finite(high[index]),
                int(rank[index]),
                int(best[index]) if is_placed[index] else None,
                int(worst[index]) if is_placed[index] else None,
                tuple(flag for flag, holds in flags.items() if holds),
                int(missing[index]),
                heading.failures.get(system, 0),
                **record,
            )
        )
    return standings


def _pairs(fit: Estimate, tests: PairedTests, order: Ints) -> tuple[Pair, ...]:
    upper, lower = np.triu_indices(len(order), 1)
    rows, columns = order[upper], order[lower]
    matrices = (tests.difference, tests.margin, tests.p, tests.adjusted)
    cells = (matrix[rows, columns].tolist() for matrix in matrices)
    pairs = []
    for row, column, adjacent, gap, margin, p, adjusted in zip(
        rows.tolist(), columns.tolist(), (lower - upper == 1).tolist(), *cells, strict=True
    ):
        distinct = None if finite(p) is None else adjusted < ALPHA
        more = tests.more_units(row, column) if adjacent and distinct is False else np.nan
        pairs.append(
            Pair(
                fit.systems[row],
                fit.systems[column],
                gap,
                finite(gap - margin),
                finite(gap + margin),
                finite(p),
                finite(adjusted),
                distinct,
                int(float(f"{more:.2g}")) if more <= _MAX_MORE_PROMPTS else None,
            )
        )
    return tuple(pairs)
