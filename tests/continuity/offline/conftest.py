import pytest

from storyeval.continuity import offline
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.offline.reading import Reading
from storyeval.core import Story
from storyeval.text.parsing import parse

# Enough between two passages that they are not one moment of the story.
INTERLUDE = (
    "The wind got up. A shutter banged somewhere. The gutters ran. Smoke lay over the roofs. "
    "It grew cold."
)


def story_of(passages):
    """Passages divided by ` | ` are far apart; those divided by ` / ` are adjacent paragraphs."""
    return Story("story", passages.replace(" | ", f"\n\n{INTERLUDE}\n\n").replace(" / ", "\n\n"))


@pytest.fixture
def read():
    def reading_of(passages):
        story = story_of(passages)
        return Reading(StoryGraph(story), parse(story.prose))

    return reading_of


@pytest.fixture
def analyse():
    return lambda passages: offline.analyse(story_of(passages))


@pytest.fixture
def reported(analyse):
    """The findings that a user sees by default."""

    def find(passages):
        findings = analyse(passages).findings
        return [each for each in findings if each.confidence >= offline.DEFAULT_CONFIDENCE]

    return find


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
