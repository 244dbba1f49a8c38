"""The smallest chat model cannot keep a ledger. What it says must never pass for a result."""

from storyeval.continuity.api import check
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm.claims import Candidate
from storyeval.continuity.llm.outcome import Unverified
from storyeval.continuity.llm.verify import verify
from storyeval.core import Span, Story
from storyeval.llm import open_session
from tests.support.editor import without_rules

TEXT = "Ann's hat is red. Ann's hat is blue."


def test_a_real_model_that_cannot_finish_leaves_the_story_unread(monkeypatch):
    without_rules(monkeypatch)
    for method, calls in (("atlas", 2), ("direct", 1)):
        result = check([TEXT], model="local", method=method, max_tokens=4)
        assert result.usage.calls == calls
        assert result.usage.input_tokens > 300 * calls
        assert (result.stories[0].findings, result.stories[0].read_share) == (None, 0)
        assert "max_tokens" in result.failures[0].reason


def test_a_real_model_gives_a_verdict():
    world = StoryGraph(Story("story", TEXT))
    passages = world.evidence(Span(0, 17)), world.evidence(Span(18, 36))
    claim = Candidate("object", "Ann", "The hat is red, then blue.", *passages)
    group = [(claim, f"{claim.message}\n{TEXT}")]
    with open_session() as session:
        outcomes = verify(group, session.model("local"), 100)
    assert session.usage.calls == 1
    assert not any(isinstance(each, Unverified) for each in outcomes)
