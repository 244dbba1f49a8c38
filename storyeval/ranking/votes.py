"""Boards from votes (Bradley-Terry) and from rankings (Plackett-Luce)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import counted
from storyeval.ranking import controls
from storyeval.ranking.board import Heading, Records, assemble, groups_of, vote_records
from storyeval.ranking.result import Part
from storyeval.stats import luce
from storyeval.stats.arrays import Floats
from storyeval.stats.bradley_terry import PairwiseCounts, pairwise_counts
from storyeval.stats.plackett_luce import placings
from storyeval.stats.votes import as_votes, connected_groups, merge_orders


def vote_boards(shown: pd.DataFrame, heading: Heading, *, controlled: bool) -> Iterator[Part]:
    groups = connected_groups(shown["left"], shown["right"])
    for rows, part in groups_of(shown, groups, heading):
        (rows,), weights = part.resampling.draw([rows])
        votes = merge_orders(rows)
        records, units = vote_records(votes), part.resampling.units_in(votes)
        data = pairwise_counts(votes, len(weights))
        yield assemble(
            part,
            replace(luce.estimate(data, weights), head_to_head=data.head_to_head),
            records,
            method="bradley-terry",
            n=len(votes),
            units=units,
            notes=list(_order_notes(votes)),
            ties="half",
        )
        if controlled:
            yield from _length_control(votes, part, weights, records)
            # Merging hides which side came first, so this fit reads the votes as they were cast.
            yield from _control(rows, part, weights, records, "position", np.ones(len(rows)))


def _order_notes(votes: pd.DataFrame) -> Iterator[str]:
    both, decided = int(votes["both_orders"].sum()), int(votes["order_decided"].sum())
    if both:
        yield (
            f"{counted(both, 'pair')} judged in both orders count once each. On {decided:,} "
            f"({decided / both:.0%}) the two orders disagreed, which counts as a tie."
        )
    if 0 < both < len(votes):
        yield f"{counted(len(votes) - both, 'vote')} had one order only, and count as cast."


def ranking_boards(rankings: pd.DataFrame, heading: Heading, *, controlled: bool) -> Iterator[Part]:
    """`group` tells each ranking from all others, and each has two systems or more."""
    leaders = rankings.groupby("group")["system"].transform("first")
    groups = connected_groups(rankings["system"], leaders)
    for rows, part in groups_of(rankings, groups, heading):
        (rows,), weights = part.resampling.draw([rows])
        votes = as_votes("rankings", rows)
        ranks = rows.groupby("system")["rank"].agg(["size", "mean"])
        records = {
            system: record
            | {"n": int(ranks["size"][system]), "mean_rank": float(ranks["mean"][system])}
            for system, record in vote_records(votes).items()
        }
        fit = luce.estimate(placings(rows, len(weights), part.resampling.seed), weights)
        yield assemble(
            part,
            replace(fit, head_to_head=pairwise_counts(votes, len(weights)).head_to_head),
            records,
            method="plackett-luce",
            n=rows["group"].nunique(),
            units=part.resampling.units_in(rows),
            ties="averaged",
        )
        if controlled:
            yield from _length_control(votes, part, weights, records)


def _length_control(
    votes: pd.DataFrame, heading: Heading, weights: Floats, records: Records
) -> Iterator[Part]:
    if not {"left_words", "right_words"} <= set(votes):
        yield controls.unmeasured(heading, "length", controls.NO_LENGTHS)
        return
    left, right = (
        controls.doublings(votes[f"{s}_words"].to_numpy(float)) for s in ("left", "right")
    )
    if np.isnan(left - right).any():
        yield controls.unmeasured(heading, "length", controls.SOME_LENGTHS)
        return
    yield from _control(votes, heading, weights, records, "length", left - right)


def _unmeasurable(data: PairwiseCounts, votes: pd.DataFrame, advantage: Floats) -> str | None:
    if data.control_is_confounded:
        return controls.CONFOUNDED
    tier = luce.tiers(data)[0]
    if tier is None:
        return None
    # A system that always beats another would do so at any length and in any position.
    of = dict(zip(data.systems, tier, strict=True))
    contested = (votes["left"].map(of) == votes["right"].map(of)).to_numpy()
    units = data.counts.shape[1]
    if (
        contested.any()
        and not pairwise_counts(votes[contested], units, advantage[contested]).control_is_confounded
    ):
        return None
    return controls.ONE_WAY


def _control(
    votes: pd.DataFrame,
    heading: Heading,
    weights: Floats,
    records: Records,
    name: str,
    advantage: Floats,
) -> Iterator[Part]:
    data = pairwise_counts(votes, len(weights), advantage)
    if reason := _unmeasurable(data, votes, advantage):
        yield controls.unmeasured(heading, name, reason)
        return
    # A control can explain every vote, and then only the prior keeps its effect finite.
    fit = luce.estimate(data, weights, prior=luce.PRIOR)
    units = heading.resampling.units_in(votes)
    if luce.control_is_unbounded(data, fit):
        fit = replace(fit, draws=fit.draws[:, :0])
        yield controls.decisive(heading, name)
    else:
        yield controls.measured(heading, name, fit, units, odds=True)
    yield assemble(
        heading,
        fit,
        records,
        method="bradley-terry",
        n=len(votes),
        units=units,
        control=name,
        ties="half",
    )
