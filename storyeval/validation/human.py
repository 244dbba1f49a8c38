"""People's labels on one criterion, as arrays over all the items."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from storyeval.labels.matching import HumanLabels
from storyeval.labels.scales import Scale
from storyeval.stats.arrays import Floats, Ints, ratio
from storyeval.stats.measure import BootstrapSample
from storyeval.stats.resampling import Resampling
from storyeval.stats.votes import outcome_of

YES_NO = Scale(0, 1)
CLASSES = np.array([0, 0.5, 1])
"""The values of a vote. The first and last are also no and yes."""


@dataclass(frozen=True, eq=False)
class HumanRatings:
    """`item`, `rater` and `value` have an entry for each label; the properties, for each item."""

    criterion: str
    items: pd.DataFrame
    sample: BootstrapSample
    by_prompt: bool
    """The resampled units are prompts, so figures within prompts can have intervals."""
    are_pairs: bool
    scale: Scale | None
    item: Ints
    rater: Ints
    value: Floats
    categories: Floats | None = None
    """The value of each category, if the labels are words that are more than yes and no."""
    strengths: dict[bytes, Floats] = field(default_factory=dict)
    """People's Bradley-Terry fits, by the set of pairs: most judges cover the same ones."""

    @cached_property
    def is_yes_no(self) -> bool:
        is_binary = self.scale == YES_NO and bool(np.isin(self.value, YES_NO).all())
        return is_binary and self.categories is None

    @property
    def is_nominal(self) -> bool:
        return self.are_pairs or self.is_yes_no

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def mean(self) -> Floats:
        """NaN for an item with no label on this criterion."""
        return ratio(np.bincount(self.item, self.value, len(self.items)), self.sizes)

    @cached_property
    def tallies(self) -> Floats:
        """For each item, how many of its labels are each of CLASSES."""
        columns = [np.bincount(self.item, self.value == v, len(self.items)) for v in CLASSES]
        return np.array(columns, dtype=float).T

    @cached_property
    def majority(self) -> Floats:
        """The commonest label. A tied count goes to the side with more votes, or NaN for yes/no."""
        tallies = self.tallies
        is_clear = (tallies == tallies.max(axis=1, keepdims=True)).sum(axis=1) == 1
        lean = outcome_of(tallies[:, 2] - tallies[:, 0]) if self.are_pairs else np.nan
        label = np.where(is_clear, CLASSES[tallies.argmax(axis=1)], lean)
        return np.where(tallies.any(axis=1), label, np.nan)

    @cached_property
    def prompt(self) -> Ints:
        return self._codes("prompt_id")

    @cached_property
    def system(self) -> Ints:
        return self._codes("system")

    def _codes(self, column: str) -> Ints:
        """-1 where it is unknown."""
        if column not in self.items:
            return np.full(len(self.items), -1)
        codes: Ints = pd.factorize(self.items[column])[0]
        return codes

    @cached_property
    def length(self) -> Floats:
        """Length as a judge: a story's words, or the vote for the longer of two."""
        words = self.items.reindex(columns=["words", "left_words", "right_words"]).to_numpy(float)
        labels: Floats = outcome_of(words[:, 1] - words[:, 2]) if self.are_pairs else words[:, 0]
        return labels


def has_partial_answers(people: HumanLabels, scales: Mapping[str, Scale]) -> bool:
    """Whether people's labels from 0 to 1 are no, partially and yes."""
    criteria = [name for name, scale in scales.items() if scale == YES_NO]
    given = people.labels["value"][people.labels["criterion"].isin(criteria)]
    return bool(given.isin(CLASSES).all() and (given == 0.5).any())


def ratings_by_criterion(
    people: HumanLabels, scales: Mapping[str, Scale], resampling: Resampling, named: int = 0
) -> list[HumanRatings]:
    """One for each criterion. They share their resamples, so a mean over them has an interval.

    `named` is the number of categories that the user listed.
    """
    listed = np.arange(1.0, named + 1) if named else None
    partial: dict[Scale | None, Floats] = (
        {YES_NO: CLASSES} if has_partial_answers(people, scales) else {}
    )
    resampling = resampling.for_prompts(people.items)
    (items,), weights = resampling.draw([people.items.assign(item=np.arange(len(people.items)))])
    sample = BootstrapSample(items["unit"].to_numpy(), weights)
    return [
        HumanRatings(
            criterion,
            people.items,
            sample,
            resampling.unit == "prompts",
            people.are_pairs,
            None if people.are_pairs else scales.get(criterion),
            labels["item"].to_numpy(),
            labels["rater"].to_numpy(),
            labels["value"].to_numpy(),
            None if people.are_pairs else partial.get(scales.get(criterion), listed),
        )
        for criterion, labels in people.labels.groupby("criterion", sort=False)
    ]
