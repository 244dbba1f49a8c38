"""The mean of several judges, as one more judge."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import Note, listed
from storyeval.labels.join import JudgeLabels
from storyeval.labels.judge_tables import JudgeTable
from storyeval.labels.select import one_row_per_pair
from storyeval.stats.arrays import Floats
from storyeval.stats.votes import outcome_of
from storyeval.validation.agreement import PairedLabels
from storyeval.validation.directions import prefers_lower
from storyeval.validation.verdicts import Case

PANEL = "the panel"


def panel_cases(
    cases: Sequence[Case], names: Collection[str], lower: Collection[str], notes: list[Note]
) -> Iterator[Case]:
    """On each criterion, the mean of these judges, over the items that all of them labelled.

    A mean of fewer would move with whichever judge failed, and not with the story.
    """
    members = [
        (judge, paired)
        for judge, paired in cases
        if judge.name in names and not judge.metric and (paired.on_scale or paired.human.are_pairs)
    ]
    used: dict[str, None] = {}
    for human in dict.fromkeys(paired.human for _, paired in members):
        own = [(judge, paired) for judge, paired in members if paired.human is human]
        mean = PairedLabels(human, _mean(own, human.criterion in lower), not human.are_pairs)
        if len(own) > 1 and mean.shared.any():
            used |= dict.fromkeys(judge.name for judge, _ in own)
            yield _as_judge([judge for judge, _ in own], mean), mean
    if used:
        notes.append(Note.info("panel", f"“{PANEL}” is the mean of {listed(used, 12)}."))
    else:
        text = "there is no panel, which needs two judges that label the same items on one scale."
        notes.append(Note.warning("no_panel", text))


def _mean(members: Sequence[Case], is_lower: bool) -> Floats:
    """Of their scores where they all gave scores, and else the way that their votes lean."""
    human = members[0][1].human
    mean: Floats = np.mean([paired.values for _, paired in members], axis=0)
    if not human.are_pairs:
        return mean
    leads = [
        (scores[judge.sides[0]] - scores[judge.sides[1]])
        * (1 if prefers_lower(judge, human.criterion) == is_lower else -1)
        for judge, _ in members
        if judge.sides is not None and (scores := judge.scores_on(human.criterion)) is not None
    ]
    lead = np.sum(leads, axis=0).round(9) if len(leads) == len(members) else mean - 0.5
    votes: Floats = outcome_of(lead)
    return votes


def _as_judge(members: Sequence[JudgeLabels], mean: PairedLabels) -> JudgeLabels:
    """It has no rows of its own, and its failures are its members'."""
    criterion = mean.human.criterion
    failed = [
        judge.rows_on(criterion, rows).assign(judge=PANEL)
        for judge in members
        for rows in (judge.table.off_scale, one_row_per_pair(judge.table.blank))
    ]
    failures = pd.concat([rows[["judge", "criterion"]] for rows in failed])
    nothing = failures.iloc[:0]
    table = JudgeTable("ratings", PANEL, nothing, failures)
    return replace(
        members[0], name=PANEL, values={criterion: mean.values}, rows=nothing, table=table
    )
