"""Rules find conflicts in a story's graph. They never see its text, so they serve any extractor."""

from storyeval.continuity.findings import Finding, distinct
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.rules import attributes, names, relations
from storyeval.continuity.rules.rule import Rule

RULES = tuple(
    each
    for module in (names, attributes, relations)
    for each in vars(module).values()
    if isinstance(each, Rule)
)

_MEASURED = 10
"""So many findings show what a rule is worth."""
_POOL_WEIGHT = 5
"""The pooled share counts for this many of a rule's own findings."""


def confidence(rule: Rule) -> float:
    """The real share of its findings in unedited text, shrunk towards that of the pooled rules.

    A rule that has shown itself to be mostly wrong says nothing about the others, so is left out.
    """
    pool = [each for each in RULES if each.total < _MEASURED or 2 * each.real >= each.total]
    pooled = (sum(each.real for each in pool) + 1) / (sum(each.total for each in pool) + 2)
    return (rule.real + _POOL_WEIGHT * pooled) / (rule.total + _POOL_WEIGHT)


def find(graph: StoryGraph) -> tuple[Finding, ...]:
    """Every rule's findings, in the story's order."""
    return distinct(
        Finding.of(
            conflict.kind or rule.kind,
            conflict.entity,
            conflict.message,
            confidence(rule),
            conflict.passages,
            about=conflict.about,
        )
        for rule in RULES
        for conflict in rule.search(graph)
    )
