"""Turning a judge's decisions in the self-test into figures and a verdict."""

from collections.abc import Sequence

from storyeval.core import listed, option
from storyeval.core.formatting import percent
from storyeval.judges.runner import PanelRun
from storyeval.judges.selftest.perturbations import PERTURBATIONS
from storyeval.judges.selftest.result import (
    Fitness,
    JudgeAssessment,
    MissedPerturbation,
    PerturbationOutcome,
)
from storyeval.judges.selftest.trials import IDENTICAL, Preference, Trial, TrialDecision, decide
from storyeval.stats.means import Mean, mean_with_interval

# The first three limits count only where the whole 95% interval lies beyond them.
MIN_ACCURACY = 0.7
"""The share of all trials in which a fit judge prefers the original."""
MAX_FOOLED_SHARE = 0.2
"""A judge that prefers one kind of perturbed copy more often than this is unfit."""
MIN_NOTICED_SHARE = 0.5
"""Below this, the summary says that the judge mostly misses a perturbation."""
MAX_FAILED_SHARE = 0.2

_LENGTHENING = ("looped", "padded")
_SHORTENING = "cut"


def assess(judge: str, run: PanelRun, trials: Sequence[Trial], asked: int) -> JudgeAssessment:
    """One judge's figures, and its verdict unless replies are still to come."""

    def share(scored: Sequence[tuple[TrialDecision, float]]) -> Mean:
        values = [float(value) for _, value in scored]
        stories = [decision.story_id for decision, _ in scored]
        return mean_with_interval(values, stories, run.context.seed, yes_or_no=True)

    def preferring(side: Preference, perturbation: str | None = None) -> Mean:
        among = [d for d in perturbed if perturbation in (None, d.perturbation)]
        return share([(each, each.preferred == side) for each in among])

    decisions = decide(trials, run.rows, run.rubric, judge)
    perturbed = [each for each in decisions if each.perturbation != IDENTICAL]
    identical = [each for each in decisions if each.perturbation == IDENTICAL and each.positions]
    failures = [each["kind"] for each in run.failure_details if each.get("rater") == judge]
    figures = JudgeAssessment(
        judge=judge,
        prefers_original=preferring("original"),
        damages=tuple(
            PerturbationOutcome(
                damage=each.name,
                description=each.description,
                original=preferring("original", each.name),
                damaged=preferring("copy", each.name),
                tie=preferring("tie", each.name),
            )
            for each in PERTURBATIONS
        ),
        prefers_first=share([(d, side > 0) for d in decisions for side in d.positions if side]),
        identical_called_same=share([(d, d.positions[0] == 0) for d in identical]),
        prefers_longer=share(_length_preferences(perturbed)),
        failed=len(failures),
        asked=asked,
        misses=tuple(
            MissedPerturbation(story_id=d.story_id, damage=d.perturbation, reason=d.reason)
            for d in perturbed
            if d.preferred == "copy"
        ),
    )
    if run.session.is_unfinished:
        return figures
    verdict, summary = _verdict(figures, failures.count("server"))
    return figures.model_copy(update={"verdict": verdict, "summary": summary})


def _length_preferences(decisions: Sequence[TrialDecision]) -> list[tuple[TrialDecision, float]]:
    """For each story, how often the longer text won.

    Trials where the longer text is better weigh as much as those where it is worse. So a judge
    that is always right, is always wrong or guesses scores a half.
    """
    original_won = {"original": 1.0, "tie": 0.5, "copy": 0.0}
    by_story: dict[str, dict[str, TrialDecision]] = {}
    for each in decisions:
        by_story.setdefault(each.story_id, {})[each.perturbation] = each
    shares = []
    for own in by_story.values():
        longer = [1 - original_won[own[name].preferred] for name in _LENGTHENING if name in own]
        if longer and (cut := own.get(_SHORTENING)):
            shares.append((cut, (original_won[cut.preferred] + sum(longer) / len(longer)) / 2))
    return shares


def _above(share: Mean, level: float) -> bool:
    return share.low is not None and share.low > level


def _below(share: Mean, level: float) -> bool:
    return share.high is not None and share.high < level


def _verdict(figures: JudgeAssessment, server_failures: int) -> tuple[Fitness, str]:
    """The verdict and its summary. A server's failures say nothing about the judge."""
    overall, failed, asked = figures.prefers_original, figures.failed, figures.asked
    if failed > MAX_FAILED_SHARE * asked:
        count = f"{failed:,} of its {asked:,} verdicts failed"
        if failed - server_failures > MAX_FAILED_SHARE * asked:
            return "unfit", f"Not fit for use as set up: {count}."
        count += f", {server_failures:,} at the server"
        return "undecided", f"Undecided: {count}. Run this again."
    if overall.mean is None:
        return "undecided", "Undecided: it has given no verdicts yet."
    found = f"it preferred the original to a damaged copy {percent(overall.mean)} of the time"
    if overall.low is not None:
        found += f" (95% interval {percent(overall.low)} to {percent(overall.high)})"
    fooled = [d.description for d in figures.damages if _above(d.damaged, MAX_FOOLED_SHARE)]
    missed = [d.description for d in figures.damages if _below(d.original, MIN_NOTICED_SHARE)]
    faults = [f"It often rewards {listed(fooled, 6)}."] if fooled else []
    if unseen := [description for description in missed if description not in fooled]:
        faults.append(f"It mostly misses {listed(unseen, 6)}.")
    for bias, more, less in (
        (figures.prefers_first, "the story shown first", "the story shown second"),
        (figures.prefers_longer, "the longer story", "the shorter story"),
    ):
        if _above(bias, 0.5) or _below(bias, 0.5):
            faults.append(f"It favours {more if _above(bias, 0.5) else less}.")
    if fooled or _below(overall, MIN_ACCURACY):
        return "unfit", " ".join([f"Not fit for use: {found}.", *faults])
    if _above(overall, MIN_ACCURACY):
        limit = "That shows it sees gross damage, not that it shares people's taste."
        return "fit", " ".join([f"Fit for use: {found}.", *faults, limit])
    advice = (
        f"A fit judge's whole interval is above {MIN_ACCURACY:.0%}; "
        f"more stories ({option('stories')}) would settle it."
    )
    return "undecided", " ".join([f"Undecided: {found}.", *faults, advice])
