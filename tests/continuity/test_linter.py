"""The offline tier from text to findings, bible, cast and picture."""

from storyeval.continuity import linter
from storyeval.continuity.api import check
from storyeval.continuity.extract import extract

STORY = """Mara Quill's green eyes missed nothing. Her brother Tom Ford smiled at her.
Tom Ford opened the door.

* * *

Mara Quill's brown eyes narrowed. Mara waved to her cousin Tom Ford."""


def test_everything_is_read_from_the_graph(monkeypatch):
    def emptied(story):
        graph = extract(story)
        graph.network.clear()
        return graph

    [full] = check([STORY], min_confidence=0, cache=False).stories
    assert [each.kind for each in full.findings] == ["appearance", "kinship"]
    assert all([full.cast, full.ties, full.graph, full.bible.entities])
    monkeypatch.setattr(linter, "extract", emptied)
    [empty] = check([STORY], min_confidence=0, cache=False).stories
    assert not any([empty.findings, empty.cast, empty.ties, empty.graph, empty.bible.entities])


def test_a_finding_has_the_two_edges_that_conflict():
    [story] = check([STORY], min_confidence=0, cache=False).stories
    assert [each.edges for each in story.findings] == [
        ((1, "Mara Quill", "eye colour", "green"), (2, "Mara Quill", "eye colour", "brown")),
        ((1, "Mara Quill", "brother", "Tom Ford"), (2, "Mara Quill", "cousin", "Tom Ford")),
    ]
    assert set(story.findings[0].edges) <= set(story.graph)
