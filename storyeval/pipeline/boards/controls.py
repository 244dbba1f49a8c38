"""Length and position effects: their size, in words."""

import math

import numpy as np
from scipy import special

from storyeval.pipeline.boards.result import Control
from storyeval.pipeline.boards.sample import Heading
from storyeval.stats.arrays import Floats, finite
from storyeval.stats.estimate import Estimate
from storyeval.stats.resampling import interval

NO_LENGTHS = "the stories' lengths are unknown; give --stories or a column of word counts"
SOME_LENGTHS = "some stories' lengths are unknown; give --stories with all of them"
CONFOUNDED = "it does not vary apart from the systems, so the two cannot be separated"


def doublings(words: Floats) -> Floats:
    """Length on the scale that the controls use. An empty story counts as one word."""
    return np.log2(np.maximum(words, 1))


def unmeasured(heading: Heading, control: str, reason: str) -> Control:
    return Control(heading.criterion, control, heading.group, reason=reason)


def measured(heading: Heading, control: str, fit: Estimate, units: int, *, odds: bool) -> Control:
    """The effect of twice the length, or of being shown first: in log-odds, or in points."""
    assert fit.effect is not None
    value = float(fit.effect.value)
    low, high = map(float, interval(value, fit.effect.draws, units))

    def said(number: float) -> str:
        return f"{special.expit(number):.0%}" if odds else f"{number:+.2f}"

    span = "" if math.isnan(low) else f" ({said(low)} to {said(high)})"
    story = "the story shown first" if control == "position" else "a story twice as long"
    summary = f"Between equal systems, {story} wins {said(value)} of the time{span}."
    if not odds:
        summary = f"Within a system, {story} scores {said(value)}{span}."
    return Control(
        heading.criterion, control, heading.group, value, finite(low), finite(high), summary
    )
