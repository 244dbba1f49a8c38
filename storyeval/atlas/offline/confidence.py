"""Hold each check's confidence to the precision that the check has shown."""

from dataclasses import replace

from storyeval.atlas.findings import Finding

DEFAULT_CONFIDENCE = 0.5
"""Findings below this are doubtful, and are shown only on request."""

_SUREST = 0.95
_UNMEASURED = 0.75

# The share of a check's default findings that were real, on the labelled stories and on unlabelled
# ones where all count as false. Few findings stand behind each, so it is drawn towards _UNMEASURED,
# and is the mean of the shares before and after the check's false alarms were read.
_PRECISION = {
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


def held_to_record(finding: Finding, check: str) -> Finding:
    """The order of a check's findings is kept, and so is which of them are doubtful."""
    if finding.confidence <= DEFAULT_CONFIDENCE:
        return finding
    share = min(1.0, (finding.confidence - DEFAULT_CONFIDENCE) / (_SUREST - DEFAULT_CONFIDENCE))
    room = _PRECISION.get(check, _UNMEASURED) - DEFAULT_CONFIDENCE
    return replace(finding, confidence=round(DEFAULT_CONFIDENCE + share * room, 2))
