"""Which points of the scale a judge uses, beside those that people do."""

from collections.abc import Iterator

import numpy as np

from storyeval.pipeline.agreement.figures import Paired
from storyeval.pipeline.agreement.result import ScaleUse


def scale_use(name: str, paired: Paired) -> Iterator[ScaleUse]:
    """How often the judge and people come nearest to each point of the scale."""
    panel = paired.panel
    if not paired.on_scale or panel.scale is None:
        return
    low, high = panel.scale
    points = np.linspace(low, high, round(high - low) + 1 if 1 <= high - low <= 10 else 11)
    own, people = paired.values[paired.shared], panel.value[paired.shared[panel.item]]
    judge_shares, human_shares = (
        np.bincount(np.abs(v[:, None] - points).argmin(axis=1), minlength=len(points)) / len(v)
        for v in (own, people)
    )
    yield ScaleUse(
        name,
        panel.criterion,
        tuple(points.tolist()),
        tuple(judge_shares.tolist()),
        tuple(human_shares.tolist()),
        float(own.std()),
        float(people.std()),
    )
