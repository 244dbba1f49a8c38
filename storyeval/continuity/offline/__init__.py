"""The offline tier: fill a story's world by rule, and look for contradictions in it."""

from dataclasses import dataclass

from storyeval.continuity.findings import Coverage, Finding, distinct
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.offline import confidence
from storyeval.continuity.offline.checks import (
    ages,
    appearance,
    counts,
    dates,
    deaths,
    durations,
    full_names,
    kinds,
    kinship,
    losses,
    measures,
    named_things,
    nevers,
    no_kin,
    objects,
    occupations,
    origins,
    pets,
    relatives,
    seasons,
    sides,
    strangers,
    sums,
    weekdays,
    years,
)
from storyeval.continuity.offline.reading import Reading
from storyeval.continuity.offline.relations import fill_graph
from storyeval.core import Signature, Story
from storyeval.text import english_model
from storyeval.text.parsing import parse

SIGNATURE = Signature.of("atlas-offline", 3, parser=english_model.NAME)

DEFAULT_CONFIDENCE = confidence.DEFAULT_CONFIDENCE

COVERAGE = Coverage(
    tier="offline",
    looks_for=(
        *("names", "ages", "dates", "numbers", "kinship", "occupations", "origins", "appearance"),
        *("what things look like", "the dead who act", "lost things that come back"),
    ),
    cannot_see=(
        *("who knows what", "abilities", "events retold differently", "where people are"),
        *("a world's rules", "most errors that take an inference"),
    ),
    precision=0.909,
    recall=0.208,
    recall_stated=0.417,
)

_FLOOR = 0.15
"""Below this a candidate is noise."""

_CHECKS = (
    *(full_names, strangers, named_things),
    *(kinship, relatives, no_kin, occupations, origins, appearance, sides, deaths, nevers),
    *(ages, years, dates, seasons, weekdays, durations, counts, measures, sums),
    *(objects, kinds, pets, losses),
)


@dataclass(frozen=True, slots=True)
class Analysis:
    world: StoryGraph
    findings: tuple[Finding, ...]
    """Every candidate, the doubtful ones too, in the story's order."""


def analyse(story: Story) -> Analysis:
    """Read the whole story. Raises InputError if spaCy's English model cannot be had."""
    reading = Reading(StoryGraph(story), parse(story.prose))
    fill_graph(reading)
    found = [
        confidence.capped(finding, check.__name__.rpartition(".")[2])
        for check in _CHECKS
        for finding in check.find(reading)
    ]
    return Analysis(reading.world, distinct(each for each in found if each.confidence >= _FLOOR))
