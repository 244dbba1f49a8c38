"""The order of judges and metrics by their agreement, which the summary and the table share."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storyeval.validation.result import Agreement, ValidateResult

Key = tuple[str, str]
"""A level and a method."""

TAU, BALANCED, KAPPA = (("pooled", each) for each in ("kendall", "balanced_accuracy", "kappa"))
ACCURACY, TAU_IN_PROMPT, TAU_BY_SYSTEM = (
    ("pooled", "accuracy"),
    ("within_prompt", "kendall"),
    ("system", "kendall"),
)
_SHOWN = (TAU, ACCURACY, BALANCED, KAPPA, TAU_IN_PROMPT, TAU_BY_SYSTEM)


@dataclass(frozen=True, slots=True)
class Standings:
    figures: Mapping[str, Mapping[Key, Agreement]]
    """Each judge's, metric's and baseline's main figures, over all criteria."""
    statistics: Sequence[Key]
    """Those in use. The first one orders the judges."""
    judges: Sequence[str]
    metrics: Sequence[str]


def standings_of(result: ValidateResult) -> Standings:
    figures: dict[str, dict[Key, Agreement]] = defaultdict(dict)
    # A figure pooled over criteria comes after its mean, and so takes its place.
    for row in result.across_criteria or (*result.results, *result.baselines):
        if (row.level, row.method) in _SHOWN and row.value is not None:
            figures[row.judge][row.level, row.method] = row
    is_metric = {each.judge: each.metric for each in result.verdicts}
    statistics = _statistics(figures, list(is_metric))
    order = sorted(is_metric, key=lambda n: -_merit(figures[n], is_metric[n], statistics[:1]))
    judges, metrics = ([n for n in order if is_metric[n] == kind] for kind in (False, True))
    return Standings(figures, statistics, judges, metrics)


def _statistics(figures: Mapping[str, Mapping[Key, Agreement]], tested: Sequence[str]) -> list[Key]:
    """The one that most raters have leads, so that like is compared with like."""
    used = [each for each in _SHOWN if any(each in own for own in figures.values())]
    # Only labels in words have both, and balanced accuracy is what is published for those.
    preferred = [BALANCED, *used] if {TAU, BALANCED} <= set(used) else used
    raters_with = Counter(each for name in tested for each in figures.get(name, ()))
    lead = max(preferred, key=lambda each: raters_with[each], default=None)
    return sorted(used, key=lambda each: each != lead)


def _merit(figures: Mapping[Key, Agreement], is_metric: bool, lead: Sequence[Key]) -> float:
    """A metric may run the other way or tie often, so it goes by the size of its tau or kappa."""
    for statistic in [TAU, KAPPA, *lead] if is_metric else lead:
        if statistic in figures and (value := figures[statistic].value) is not None:
            return abs(value) if is_metric else value
    return float("-inf")
