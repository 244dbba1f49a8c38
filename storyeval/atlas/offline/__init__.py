"""The offline tier: fill a story's world by rule, and look for contradictions in it."""

from dataclasses import dataclass

from storyeval.atlas.coverage import Coverage
from storyeval.atlas.findings import Finding, distinct
from storyeval.atlas.offline.first_checks import first_findings
from storyeval.atlas.world import World
from storyeval.core import Signature, Story
from storyeval.text import english_model
from storyeval.text.parsing import parse

SIGNATURE = Signature.of("atlas-offline", 1, parser=english_model.NAME)

DEFAULT_CONFIDENCE = 0.6
"""Findings below this are doubtful, and are shown only on request."""

COVERAGE = Coverage(
    tier="offline",
    looks_for=("names", "appearance"),
    cannot_see=("who knows what", "abilities", "events retold differently", "a world's rules"),
    precision=None,
    recall=None,
    recall_stated=None,
)


@dataclass(frozen=True, slots=True)
class Analysis:
    world: World
    findings: tuple[Finding, ...]
    """Every candidate, the doubtful ones too, in the story's order."""


def analyse(story: Story) -> Analysis:
    """Read the whole story. Raises InputError if spaCy's English model cannot be had."""
    world = World(story)
    return Analysis(world, distinct(first_findings(world, parse(story.prose))))
