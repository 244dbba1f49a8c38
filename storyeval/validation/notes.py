"""The summary of a validation, and the notes on what limits it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from storyeval.core import Note, counted, listed, option
from storyeval.validation.human import HumanRatings
from storyeval.validation.result import Reliability, Verdict
from storyeval.validation.verdicts import HEADLINES

_LOW_ALPHA = 0.2
_MIN_SHARED_ITEMS = 20
_MAX_ALPHA_INTERVAL_WIDTH = 0.6
# Krippendorff's own bounds are 0.667 for tentative conclusions and 0.8 for firm ones.
_ALPHA_WORDS = {0.8: "agree well", 0.667: "mostly agree", 0.4: "partly agree", 0.2: "agree little"}


def _alphas(reliability: Sequence[Reliability]) -> list[Reliability]:
    return [r for r in reliability if r.method == "krippendorff_alpha" and r.value is not None]


def result_summary(
    verdicts: Sequence[Verdict], reliability: Sequence[Reliability], overall: Sequence[Reliability]
) -> str:
    """A sentence each for the judges, the metrics and the people."""
    sentences = [
        _describe_best([each for each in verdicts if not each.metric], "judge"),
        _describe_best([each for each in verdicts if each.metric], "metric"),
        _describe_reliability(_alphas(reliability), _alphas(overall)),
    ]
    said = " ".join(filter(None, sentences))
    return said or "There is no judge, and no item on which to measure people's agreement."


def _describe_reliability(alphas: Sequence[Reliability], overall: Sequence[Reliability]) -> str:
    if not alphas:
        return ""
    row = next((each for each in overall if each.criterion == "mean"), alphas[0])
    items = max(each.n for each in alphas)
    alpha, low, high = row.value or 0.0, row.low, row.high
    doubt = f" on {counted(items, 'item')}" if items < _MIN_SHARED_ITEMS else ""
    if low is not None and high is not None and high - low > _MAX_ALPHA_INTERVAL_WIDTH:
        doubt += f", from {low:.2f} to {high:.2f}"
    if doubt:
        return f"How well people agree is not settled (Krippendorff's alpha {alpha:.2f}{doubt})."
    agree = next((words for least, words in _ALPHA_WORDS.items() if alpha >= least), "barely agree")
    return f"People {agree} with each other (Krippendorff's alpha {alpha:.2f})."


def _describe_best(verdicts: Sequence[Verdict], kind: str) -> str:
    by_name: dict[str, list[Verdict]] = {}
    for each in verdicts:
        by_name.setdefault(each.judge, []).append(each)
    if not by_name:
        return ""
    best = min(by_name, key=lambda name: _merit_order(by_name[name]))
    own = by_name[best]
    said = _describe_verdicts(own)
    if unsettled := sum(bool(v.more_labels) and v.verdict != "too_few_labels" for v in own):
        said += f" (more labels could change that{f' on {unsettled}' if len(own) > 1 else ''})"
    if len(by_name) == 1:
        return f"The {kind} “{best}” {said}."
    return f"Of {len(by_name)} {kind}s, “{best}” does best: it {said}."


def _merit_order(own: Sequence[Verdict]) -> tuple[float, float]:
    """A sort key that puts the best judge first: by its verdicts, then by its agreement."""
    steps = list(HEADLINES)
    reached = np.mean([steps.index(each.verdict) for each in own])
    return float(reached), -float(np.mean([each.evidence[0].value or 0 for each in own]))


def _describe_verdicts(own: Sequence[Verdict]) -> str:
    """The commonest verdict, then the best, or the worst if the best is the commonest."""
    counts = Counter(each.verdict for each in own)
    if len(counts) == 1:
        every = {1: "", 2: " on both criteria"}.get(len(own), f" on all {len(own)} criteria")
        return own[0].headline + every
    steps = [code for code in HEADLINES if code in counts]
    usual = max(steps, key=counts.__getitem__)
    other = steps[-1] if usual == steps[0] else steps[0]
    return (
        f"{HEADLINES[usual]} on {counts[usual]} of {len(own)} criteria, "
        f"but {HEADLINES[other]} on {counts[other]}"
    )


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
    measured = (row for row in _alphas(reliability) if row.n >= _MIN_SHARED_ITEMS)
    if noisy := [row.criterion for row in measured if (row.value or 0) < _LOW_ALPHA]:
        yield Note.info(
            "low_human_agreement",
            f"People's alpha is under {_LOW_ALPHA} on {listed(noisy, 6)}. That caps what any "
            "judge can reach, and makes one rater easy to replace.",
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
            "Lengths are unknown, so there is no length baseline or bias. "
            f"Pass the corpus as {option('stories')}.",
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
