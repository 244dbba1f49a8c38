from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.facts import Fact, Stance
from storyeval.continuity.graph.picture import MAX_SCENE_EDGES, Picture
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.core import Span, Story

TEXT = "Tom Ford came in. Then Tom Jones left."
FIRST, SECOND = Span(0, 17), Span(18, len(TEXT))


def with_tom():
    graph = StoryGraph(Story("s", TEXT))
    tom = graph.entities.add(NodeType.CHARACTER, "Tom Ford")
    tom.mentions = [Span(0, 8), Span(23, 32)]
    return graph, tom


def edges_of(kind, message):
    graph, _ = with_tom()
    passages = graph.evidence(FIRST), graph.evidence(SECOND)
    finding = Finding.of(kind, "Tom Ford", message, 0.9, passages, about=[])
    return [edge[2:] for edge in Picture(graph).edges_of(finding)]


def test_a_slip_in_a_name_is_drawn_as_the_two_names():
    edges = edges_of("name", "Tom Ford is later called Tom Jones.")
    assert edges == [("is called", "“Tom Ford”"), ("is called", "“Tom Jones”")]


def test_a_claim_that_rests_on_no_statement_is_drawn_from_its_quotes():
    edges = edges_of("event", "He comes and goes.")
    assert edges == [("event", "“Tom Ford came in.”"), ("event", "“Then Tom Jones left.”")]


def test_a_scene_keeps_a_few_sure_edges_with_attributes_before_events():
    graph, tom = with_tom()
    passage = graph.evidence(FIRST)
    for number in range(20):
        graph.relate(tom, "performs", graph.entities.add(NodeType.EVENT, f"act {number}"), passage)
    for age, how in (("9", {"stance": Stance(dreamt=True)}), ("10", {"sureness": 0.5}), ("11", {})):
        graph.add(Fact(tom.id, "age", age, graph.evidence(SECOND), **how))
    labels = [edge[2:] for edge in Picture(graph).scene_edges()]
    assert labels == [
        ("age", "11"),
        *(("performs", f"act {n}") for n in range(MAX_SCENE_EDGES - 1)),
    ]
