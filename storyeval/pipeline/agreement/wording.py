"""The answer in a sentence, and what limits it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from storyeval.core import counted, listed
from storyeval.pipeline.agreement.panel import Panel
from storyeval.pipeline.agreement.result import Reliability, Verdict
from storyeval.pipeline.agreement.verdicts import HEADLINES

_BARELY_AGREE = 0.2


def _alphas(reliability: Sequence[Reliability]) -> dict[str, float]:
    return {
        row.criterion: row.value
        for row in reliability
        if row.method == "krippendorff_alpha" and row.value is not None
    }


def summary(verdicts: Sequence[Verdict], reliability: Sequence[Reliability]) -> str:
    alphas, people = list(_alphas(reliability).values()), ""
    if alphas:
        agree = "barely agree" if np.mean(alphas) < _BARELY_AGREE else "agree"
        people = (
            f"People {agree} with each other, at a Krippendorff's alpha of {np.mean(alphas):.2f}."
        )
    if not verdicts:
        return people or "There is no judge, and no item on which to measure people's agreement."
    by_judge: dict[str, list[Verdict]] = {}
    for each in verdicts:
        by_judge.setdefault(each.judge, []).append(each)
    best = min(by_judge, key=lambda name: _shortfall(by_judge[name]))
    kinds = {"metrics" if each.metric else "judges" for each in verdicts}
    subject = f"The best of {len(by_judge)} {listed(sorted(kinds))}, {best},"
    return f"{subject if len(by_judge) > 1 else best} {_reach(by_judge[best])}. {people}".strip()


def _shortfall(own: Sequence[Verdict]) -> tuple[float, float]:
    steps = list(HEADLINES)
    reached = np.mean([steps.index(each.verdict) for each in own])
    return float(reached), -float(np.mean([each.evidence[0].judge or 0 for each in own]))


def _reach(own: Sequence[Verdict]) -> str:
    counts = Counter(each.verdict for each in own)
    if len(counts) == 1:
        return own[0].headline + (f" on all {len(own)} criteria" if len(own) > 1 else "")
    parts = [f"{words} on {counts[code]}" for code, words in HEADLINES.items() if code in counts]
    return f"{listed(parts, len(parts))} of the {len(own)} criteria"


def cautions(
    panels: Sequence[Panel], unit: str, reliability: Sequence[Reliability]
) -> Iterator[str]:
    first = panels[0]
    if not first.by_prompt:
        prompts = len(set(first.prompt.tolist()) - {-1})
        yield (
            f"Warning: with {counted(prompts, 'prompt') if prompts else 'no prompts'}, single "
            f"{unit} are resampled. The intervals do not reach to other prompts."
        )
    if noisy := [name for name, alpha in _alphas(reliability).items() if alpha < _BARELY_AGREE]:
        yield (
            f"People's alpha is under {_BARELY_AGREE} on {listed(noisy, 6)}. That caps what any "
            "judge can reach, and makes one rater easy to replace."
        )
    sized = int((~np.isnan(first.length)).sum())
    if not sized:
        yield "Lengths are unknown, so there is no length baseline or bias: give --stories."
    elif sized < len(first.length):
        yield f"Lengths are known for {sized:,} of {len(first.length):,} items only."
    if not reliability:
        yield "No item has two labels, so how well people agree with each other is unknown."
    if split := sum(int(np.isnan(p.majority[p.sizes > 0]).sum()) for p in panels if p.is_yes_no):
        yield f"Left out of accuracy and kappa: {counted(split, 'even split')} among people."
