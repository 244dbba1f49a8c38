import pytest

from storyeval.continuity import rules
from storyeval.continuity.extract import extract
from storyeval.continuity.linter import DEFAULT_CONFIDENCE
from storyeval.core import Story

# Enough between two passages that they are not one moment of the story.
INTERLUDE = (
    "The wind got up. A shutter banged somewhere. The gutters ran. Smoke lay over the roofs. "
    "It grew cold."
)


@pytest.fixture
def graph_of():
    """Passages divided by ` | ` are far apart; those divided by ` / ` are adjacent paragraphs."""

    def read(passages):
        text = passages.replace(" | ", f"\n\n{INTERLUDE}\n\n").replace(" / ", "\n\n")
        return extract(Story("story", text))

    return read


@pytest.fixture
def reported(graph_of):
    """The findings that a user sees by default."""
    return lambda passages: [
        each for each in rules.find(graph_of(passages)) if each.confidence >= DEFAULT_CONFIDENCE
    ]


@pytest.fixture
def expect(reported):
    """Assert one finding of this kind, whose passages hold the two [bracketed] phrases in turn."""

    def check(kind, passages):
        earlier, later = (piece.split("]")[0] for piece in passages.split("[")[1:])
        findings = reported(passages.replace("[", "").replace("]", ""))
        assert [finding.kind for finding in findings] == [kind]
        one, other = findings[0].evidence
        assert earlier in one.quote
        assert later in other.quote
        assert one.end <= other.start

    return check
