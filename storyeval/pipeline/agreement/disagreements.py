"""The items on which a judge is furthest from people."""

from collections.abc import Iterator

import numpy as np

from storyeval.labels.join import Judge, describe
from storyeval.pipeline.agreement.figures import Paired
from storyeval.pipeline.agreement.result import Disagreement
from storyeval.stats.arrays import Floats
from storyeval.stats.correlation import standardised

_WORST_LISTED = 5


def disagreements(judge: Judge, paired: Paired) -> Iterator[Disagreement]:
    panel, rows = paired.panel, np.flatnonzero(paired.shared)
    own: Floats = paired.values[rows]
    people: Floats = panel.mean[rows]
    if not (paired.on_scale or panel.are_pairs):
        own, people = standardised(own), standardised(people)
        own = -own if judge.metric and own @ people < 0 else own
    distance = np.abs(own - people)
    # Of equal distances, the one with more people behind it is the worse.
    order = np.lexsort((-panel.sizes[rows], -distance))[:_WORST_LISTED]
    worst = rows[order[distance[order] > 1e-9]]
    reasons = {}
    if "reason" in judge.rows and (judge.table.kind != "ratings" or not panel.are_pairs):
        said = judge.rows_on(panel.criterion)
        said = said[said["item"].isin(worst) & said["reason"].notna() & (said["reason"] != "")]
        reasons = said.groupby("item")["reason"].first().map(str).to_dict()
    for item, name in zip(worst.tolist(), describe(panel.items.iloc[worst]), strict=True):
        values = float(panel.mean[item]), float(paired.values[item])
        yield Disagreement(
            judge.name, panel.criterion, name, panel.are_pairs, *values, reasons.get(item)
        )
