"""How far the labels that failed could move each gap.

Failures are seldom random: a judge may refuse a system's worst stories, which flatters it. So
each gap is also worked out as if the failed labels had gone against the system that leads.
"""

import numpy as np
import pandas as pd
from scipy import special

from storyeval.core import LabelTable
from storyeval.labels.select import one_row_per_pair, unlabelled_rows
from storyeval.stats.arrays import Floats, tally
from storyeval.stats.estimate import Estimate
from storyeval.stats.paired_tests import Unseen

_COLUMNS = ["criterion", "rater", "prompt_id", "story_id", "system", "rival"]


def failed_labels(table: LabelTable, *off_scale: pd.DataFrame) -> pd.DataFrame:
    """A row for each system in each failed label. `weight` is how many labels it stands for."""
    rows = one_row_per_pair(unlabelled_rows(table))
    parts = [rows, *off_scale]
    if table.kind == "votes":
        sides = ("system", "rival"), ("rival", "system")
        parts = [rows.rename(columns={"left": left, "right": right}) for left, right in sides]
    named = pd.concat([part.reindex(columns=_COLUMNS).astype(object) for part in parts])
    return named.dropna(subset="system").assign(weight=1.0).reset_index(drop=True)


def unseen_ratings(
    failed: pd.DataFrame, ratings: pd.DataFrame, systems: tuple[str, ...]
) -> Unseen | None:
    """If a tenth of the leader's ratings failed, they are taken to be like the lowest tenth of
    either system's, and its rival's failed ratings like the highest.

    A story that has other ratings is taken to be as good as those say.
    """
    if "prompt_id" in ratings:
        # A prompt on which every system failed is out of the comparison, and favours none.
        shared = failed.groupby("prompt_id")["system"].transform("nunique") > 1
        failed = failed[~shared | failed["prompt_id"].isin(ratings["prompt_id"].unique())]
    failed = failed[failed["system"].isin(systems)]
    if failed.empty:
        return None
    by_system = ratings.groupby("system")["score"]
    means, seen = (by_system.agg(name)[list(systems)].to_numpy() for name in ("mean", "size"))
    stories = ratings.groupby(["system", "story_id"])["score"].mean()
    known = stories.reindex(pd.MultiIndex.from_frame(failed[["system", "story_id"]])).to_numpy()
    own, weight = pd.Index(systems).get_indexer(failed["system"]), failed["weight"].to_numpy()
    count = seen + np.bincount(own, weight, len(systems))
    pull = np.bincount(own, np.nan_to_num(known - means[own]) * weight, len(systems)) / count
    share = np.bincount(own, np.isnan(known) * weight, len(systems)) / count

    def reach(sign: int) -> Floats:
        """How far the row's mean could fall (1) or rise (-1), beside the column's system."""
        # The mean of a tail lies near the quantile that cuts off a third of it.
        tails = np.array([np.quantile(sign * stories[name], share / 3) for name in systems]).T
        worst = np.minimum(tails, np.diag(tails)[:, None])
        moves: Floats = share[:, None] * (sign * means[:, None] - worst) - sign * pull[:, None]
        return moves.clip(0)

    lost = share * stories.groupby("system").size()[list(systems)].to_numpy() / (1 - share)
    return Unseen(reach(1) + reach(-1).T, lost[:, None] + lost)


def unseen_votes(failed: pd.DataFrame, votes: pd.DataFrame, fit: Estimate) -> Unseen | None:
    """The leader is taken to have lost its failed votes, and its rival to have won its own."""
    names, size = pd.Index(fit.systems), len(fit.systems)
    failed = failed[failed["system"].isin(names)]
    if failed.empty or size < 2:
        return None
    left, right = (names.get_indexer(votes[side]) for side in ("left", "right"))
    games = tally(left, right, 1, (size, size)).toarray()
    games += games.T
    own, rival = (names.get_indexer(failed[side]) for side in ("system", "rival"))
    weight, met = failed["weight"].to_numpy(), rival >= 0
    missed = tally(own[met], rival[met], weight[met], (size, size)).toarray()
    # A failed rating or place in a ranking stands for as many votes as the others make.
    lone = np.bincount(own, weight * failed["rival"].isna(), size)
    spread = games * (lone / _labels_behind(votes, names))[:, None]
    missed += np.maximum(spread, spread.T)

    def surplus(strength: Floats, played: Floats) -> Floats:
        wins = (played * special.expit(strength[:, None] - fit.strength)).sum(axis=1)
        penalised: Floats = wins + 2 * fit.prior * strength
        return penalised

    def refit(wins: Floats) -> Floats:
        """Each strength with these wins and the others held still, by bisection."""
        strength = fit.strength
        for step in 16 / 2 ** np.arange(30):
            strength = strength + step * np.sign(wins - surplus(strength, games + missed))
        return strength

    wins = surplus(fit.strength, games)
    fall, rise = fit.strength - refit(wins), refit(wins + missed.sum(axis=1)) - fit.strength
    pair = np.minimum(left, right) * size + np.maximum(left, right)
    votes_per_unit = len(votes) / len(np.unique(votes["unit"].to_numpy() * size**2 + pair))
    # Strengths are centred, so a part of each one's move is shared out among them all.
    return Unseen((fall[:, None] + rise) * (size - 1) / size, missed / votes_per_unit)


def _labels_behind(votes: pd.DataFrame, names: pd.Index) -> Floats:
    """The number of rankings, or else of votes, that each system was in."""
    sides = votes.assign(label=votes.get("group", votes.index)).melt(
        "label", ["left", "right"], value_name="name"
    )
    counts: Floats = sides.groupby("name")["label"].nunique()[names].to_numpy(float)
    return counts
