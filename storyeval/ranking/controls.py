"""Length and position effects: their size, in words."""

import math

import numpy as np
from scipy import special

from storyeval.ranking.board import Heading
from storyeval.ranking.result import Control
from storyeval.stats.arrays import Floats, finite
from storyeval.stats.estimate import Estimate

NO_LENGTHS = "the stories' lengths are unknown; give --stories or a column of word counts"
SOME_LENGTHS = "some stories' lengths are unknown; give --stories with all of them"
ONE_WAY = "the results between systems all went one way, which leaves nothing to measure it by"
CONFOUNDED = "it does not vary apart from the systems, so the two cannot be separated"


def doublings(words: Floats) -> Floats:
    """Length on the scale that the controls use. An empty story counts as one word."""
    return np.log2(np.maximum(words, 1))


def unmeasured(heading: Heading, control: str, reason: str) -> Control:
    return Control(heading.criterion, control, heading.group, reason=reason)


def decisive(heading: Heading, control: str) -> Control:
    summary = (
        f"Once the systems are allowed for, {control} alone decides the votes. Its effect has no "
        "limit, and the board net of it has no intervals."
    )
    return Control(heading.criterion, control, heading.group, summary=summary)


def measured(heading: Heading, control: str, fit: Estimate, units: int, *, odds: bool) -> Control:
    """The effect of twice the length, or of being shown first: in log-odds, or in points."""
    assert fit.effect is not None
    value = float(fit.effect.value)
    low, high = fit.effect.limits(units)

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
