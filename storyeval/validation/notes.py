"""The notes on what limits a validation."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from storyeval.core import Note, counted, listed, option
from storyeval.validation.human import HumanRatings
from storyeval.validation.result import Reliability, Verdict
from storyeval.validation.summary import MIN_SHARED_ITEMS, alphas_in
from storyeval.validation.verdicts import MIN_ALPHA


def result_notes(
    humans: Sequence[HumanRatings],
    unit: str,
    reliability: Sequence[Reliability],
    verdicts: Sequence[Verdict],
) -> Iterator[Note]:
    first = humans[0]
    if not first.by_prompt:
        prompts = len(set(first.prompt.tolist()) - {-1})
        yield Note.warning(
            "items_resampled",
            f"with {counted(prompts, 'prompt') if prompts else 'no prompts'}, single "
            f"{unit} are resampled. The intervals do not generalise to other prompts.",
        )
    measured = (row for row in alphas_in(reliability) if row.n >= MIN_SHARED_ITEMS)
    if noisy := [row.criterion for row in measured if (row.value or 0) < MIN_ALPHA]:
        yield Note.info(
            "low_human_agreement",
            f"People's alpha is under {MIN_ALPHA} on {listed(noisy, 6)}. That caps what any "
            "judge can reach, and none is said to replace a rater there.",
        )
    covered = Counter(each.judge for each in verdicts if each.evidence[0].value is not None)
    if partial := [f"{name} {n}" for name, n in covered.items() if n < len(humans)]:
        yield Note.info(
            "criteria_missing_from_mean",
            f"Means over the {len(humans)} criteria leave out those on which a judge gave "
            f"no labels or, for correlations, never varied. Criteria left: {listed(partial, 7)}.",
        )
    sized = int((~np.isnan(first.length)).sum())
    if not sized:
        yield Note.info(
            "no_lengths",
            "Lengths are unknown, so no verdict goes beyond “better than chance”. "
            f"Pass the corpus as {option('stories')}, or add a text or words column.",
        )
    elif sized < len(first.length):
        text = f"Lengths are known for {sized:,} of {len(first.length):,} items only."
        yield Note.info("missing_lengths", text)
    if not reliability:
        text = "No item has two labels, so how well people agree with each other is unknown."
        yield Note.info("single_labels", text)
    if split := sum(int(np.isnan(p.majority[p.sizes > 0]).sum()) for p in humans if p.is_yes_no):
        text = f"Left out of accuracy and kappa: {counted(split, 'even split')} among people."
        yield Note.info("even_splits", text)
