"""From a judge's decisions in the self-test to its figures and a verdict."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from storyeval.core import listed
from storyeval.core.formatting import percent
from storyeval.judges.rows import Row
from storyeval.judges.selftest.perturbations import PERTURBATIONS
from storyeval.judges.selftest.trials import IDENTICAL, Decision
from storyeval.stats.means import mean_with_interval

FIT = 0.7
"""The share of damaged copies that a fit judge is known to reject."""
FOOLED = 0.2
BLIND = 0.5
MAX_FAILED = 0.2

_LENGTHENING = ("looped", "padded")
_SHORTENING = "cut"


def assess(decisions: Sequence[Decision], failures: Sequence[Row], asked: int, seed: int) -> Row:
    """Each share has a 95% interval that resamples stories."""

    def share(marked: Sequence[tuple[Decision, float]]) -> Row:
        values = [float(value) for _, value in marked]
        stories = [decision.trial.original.story.id for decision, _ in marked]
        return asdict(mean_with_interval(values, stories, seed, yes_or_no=True))

    def preferring(side: str, among: Sequence[Decision]) -> Row:
        return share([(each, each.preferred == side) for each in among])

    damaged = [each for each in decisions if each.trial.damage != IDENTICAL]
    identical = [each for each in decisions if each.trial.damage == IDENTICAL]
    damages = []
    for damage in PERTURBATIONS:
        own = [each for each in damaged if each.trial.damage == damage.name]
        row: Row = {"damage": damage.name, "description": damage.description}
        row |= {"original": preferring("original", own), "damaged": preferring("copy", own)}
        damages.append(row | {"tie": preferring("tie", own)})
    figures: Row = {
        "prefers_original": preferring("original", damaged),
        "damages": damages,
        "prefers_first": share([(d, side > 0) for d in decisions for side in d.positions if side]),
        "identical_called_same": share(
            [(d, d.positions[0] == 0) for d in identical if d.positions]
        ),
        "prefers_longer": share(_length_marks(damaged)),
        "failed": len(failures),
        "asked": asked,
    }
    verdict, summary = _verdict(figures, sum(each["kind"] == "server" for each in failures))
    misses = [
        {"story_id": d.trial.original.story.id, "damage": d.trial.damage, "reason": d.reason}
        for d in damaged
        if d.preferred == "copy"
    ]
    return {"verdict": verdict, "summary": summary, **figures, "misses": misses}


def _length_marks(decisions: Sequence[Decision]) -> list[tuple[Decision, float]]:
    """For each story, how far the longer text won, averaged over where it should and should not.

    A judge that is always right, or always wrong, or guesses, scores a half.
    """
    original_won = {"original": 1.0, "tie": 0.5, "copy": 0.0}
    by_story: dict[str, dict[str, Decision]] = {}
    for each in decisions:
        by_story.setdefault(each.trial.original.story.id, {})[each.trial.damage] = each
    marks = []
    for own in by_story.values():
        longer = [1 - original_won[own[name].preferred] for name in _LENGTHENING if name in own]
        if longer and (cut := own.get(_SHORTENING)):
            marks.append((cut, (original_won[cut.preferred] + sum(longer) / len(longer)) / 2))
    return marks


def _above(share: Row, level: float) -> bool:
    return share["low"] is not None and share["low"] > level


def _below(share: Row, level: float) -> bool:
    return share["high"] is not None and share["high"] < level


def _verdict(figures: dict[str, Any], unreached: int) -> tuple[str, str]:
    """`unreached` of the failures were the server's, which say nothing of the judge."""
    overall, failed, asked = figures["prefers_original"], figures["failed"], figures["asked"]
    if failed > MAX_FAILED * asked:
        count = f"{failed:,} of its {asked:,} verdicts failed"
        if failed - unreached > MAX_FAILED * asked:
            return "unfit", f"Not fit for use as set up: {count}."
        return "undecided", f"Undecided: {count}, {unreached:,} at the server. Run this again."
    if overall["mean"] is None:
        return "undecided", "Undecided: it has given no verdicts yet."
    found = f"it preferred the original to a damaged copy {percent(overall['mean'])} of the time"
    if overall["low"] is not None:
        found += f" (95% interval {percent(overall['low'])} to {percent(overall['high'])})"
    damages = figures["damages"]
    fooled = [each["description"] for each in damages if _above(each["damaged"], FOOLED)]
    blind = [each["description"] for each in damages if _below(each["original"], BLIND)]
    faults = [f"It often rewards {listed(fooled, 6)}."] if fooled else []
    if unseen := [description for description in blind if description not in fooled]:
        faults.append(f"It mostly misses {listed(unseen, 6)}.")
    for key, more, less in (
        ("prefers_first", "the story shown first", "the story shown second"),
        ("prefers_longer", "the longer story", "the shorter story"),
    ):
        if _above(figures[key], 0.5) or _below(figures[key], 0.5):
            faults.append(f"It favours {more if figures[key]['mean'] > 0.5 else less}.")
    if fooled or _below(overall, FIT):
        return "unfit", " ".join([f"Not fit for use: {found}.", *faults])
    if _above(overall, FIT):
        limit = "That shows it sees gross damage, not that it shares people's taste."
        return "fit", " ".join([f"Fit for use: {found}.", *faults, limit])
    more = f"A fit judge is surely above {FIT:.0%}; more stories (--stories) would settle it."
    return "undecided", " ".join([f"Undecided: {found}.", *faults, more])
