"""From an estimate to a board: intervals, rank ranges, paired tests, and their words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from storyeval.core import Signature
from storyeval.pipeline.boards import wording
from storyeval.pipeline.boards.heading import Heading
from storyeval.pipeline.boards.records import Records
from storyeval.pipeline.boards.result import Board, Pair, Standing
from storyeval.stats.arrays import Floats, Ints, finite
from storyeval.stats.estimate import Estimate
from storyeval.stats.paired_tests import PairedTests, paired_tests
from storyeval.stats.resampling import ALPHA, FEWEST_UNITS

_MOST_MORE_PROMPTS = 100_000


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
        notes=(),
        systems=tuple(standings[index] for index in order),
        pairs=pairs,
        neighbours=tuple(pair for pair in pairs if place[pair.worse] - place[pair.better] == 1),
        win_probability=tuple(
            tuple(map(finite, row)) for row in win_probability[np.ix_(order, order)].tolist()
        ),
    )
    said = (*notes, *wording.cautions(board, fit), *wording.close_calls(board))
    return replace(board, summary=wording.summary(board), notes=said)


def _standings(
    heading: Heading, fit: Estimate, tests: PairedTests, rank: Ints, records: Records
) -> list[Standing]:
    (low, high), (best, worst) = fit.limits(), tests.rank_ranges()
    if heading.scale:
        # An adjusted mean can itself pass an end, and its interval must still hold it.
        low = np.maximum(low, np.minimum(heading.scale[0], fit.strength))
        high = np.minimum(high, np.maximum(heading.scale[1], fit.strength))
    is_placed = (fit.units >= FEWEST_UNITS) & (fit.draws.shape[1] > 0)
    missing, unbounded = np.isnan(fit.draws).sum(axis=1), fit.unbounded
    standings = []
    for index, system in enumerate(fit.systems):
        record = records[system]
        flags = {
            "unbeaten": fit.tier is not None and record.get("win_rate") == 1,
            "winless": fit.tier is not None and record.get("win_rate") == 0,
            "unbounded": unbounded[index],
            "few_prompts": fit.units[index] < FEWEST_UNITS,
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
                int(float(f"{more:.2g}")) if more <= _MOST_MORE_PROMPTS else None,
            )
        )
    return tuple(pairs)
