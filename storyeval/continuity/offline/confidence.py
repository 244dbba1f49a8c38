"""Cap the confidence of each check, so that the loose ones rank below the firm ones."""

from dataclasses import replace

from storyeval.continuity.findings import Finding

DEFAULT_CONFIDENCE = 0.5
"""Findings below this are doubtful, and are shown only on request."""

_SUREST = 0.95
_USUAL_CAP = 0.75

# Set by judgement, from each check's false alarms on the tuning stories and on unlabelled ones.
# benchmarks/continuity.py prints precision by kind and band, against which they can be checked.
_CAPS = {
    "full_names": 0.95,
    "kinship": 0.95,
    "ages": 0.9,
    "appearance": 0.9,
    "durations": 0.9,
    "no_kin": 0.9,
    "objects": 0.9,
    "occupations": 0.9,
    "dates": 0.85,
    "sides": 0.85,
    "named_things": 0.8,
    "strangers": 0.8,
    "losses": 0.75,
    "deaths": 0.7,
    "measures": 0.65,
    "counts": 0.6,
    "kinds": 0.55,
}


def capped(finding: Finding, check: str) -> Finding:
    """The order of a check's findings is kept, and so is which of them are doubtful."""
    if finding.confidence <= DEFAULT_CONFIDENCE:
        return finding
    share = min(1.0, (finding.confidence - DEFAULT_CONFIDENCE) / (_SUREST - DEFAULT_CONFIDENCE))
    room = _CAPS.get(check, _USUAL_CAP) - DEFAULT_CONFIDENCE
    return replace(finding, confidence=round(DEFAULT_CONFIDENCE + share * room, 2))
