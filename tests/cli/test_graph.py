import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.graph.export import to_graphml
from storyeval.continuity.graph.result import GraphResult
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.core import Span, Story
from tests.support.editor import answer
from tests.support.scripted import answer_batch

STORY = "Hester Orr opened her satchel in the kitchen.\n\n***\n\nHester <b>&\x0c smiled at Bernard."


@pytest.fixture
def story(write):
    return write("mill.txt", STORY)


def test_json_loads_as_a_networkx_graph_whose_edges_quote_the_story(cli, story):
    outcome = cli("graph", story, "--json")
    loaded = nx.node_link_graph(outcome.json, edges="edges")
    assert outcome.status == 0
    assert loaded.nodes["character:hester"]["scenes"] == [1, 2]
    relations = {
        (relation, target)
        for _, target, relation in loaded.out_edges("character:hester", data="relation")
    }
    assert relations >= {
        ("possesses", "object:hester-orr's-satchel"),
        ("located_at", "location:kitchen"),
    }
    assert all(
        STORY[e["start"] : e["end"]] == e["quote"] for *_, e in loaded.edges(data="evidence")
    )


def test_graphml_and_json_files_hold_the_same_graph(cli, story, tmp_path):
    for name in ("g.graphml", "g.json"):
        assert cli("graph", story, "--out", tmp_path / name).status == 0
    document = json.loads((tmp_path / "g.json").read_text(encoding="utf-8"))
    loaded = nx.read_graphml(tmp_path / "g.graphml", force_multigraph=True)
    assert set(loaded) == {node["id"] for node in document["nodes"]}
    assert loaded.number_of_edges() == len(document["edges"])


def test_the_terminal_lists_the_scenes(cli, story):
    rows = cli("graph", story).out.splitlines()
    assert rows[2].split()[:3] == ["2", "1", f"{story}:5"]
    assert "Hester Orr and Bernard" in rows[2]


def test_one_story_of_many_is_chosen_by_id(cli, write):
    corpus = write("two.jsonl", [{"id": "a", "text": "Rain fell."}, {"id": "b", "text": STORY}])
    assert cli("graph", corpus, "--story", "b", "--json").json["id"] == "b"
    refused = cli("graph", corpus)
    assert refused.status == 2
    assert "--story: a and b" in refused.err


def test_bad_input_is_refused_and_nothing_is_overwritten(cli, story, write, tmp_path):
    corpus = write("one.json", json.dumps([{"text": STORY}]))
    assert ".graphml" in cli("graph", story, "--out", tmp_path / "g.png").err
    assert "overwritten" in cli("graph", corpus, "--out", corpus).err
    assert cli("graph", write("marks.txt", "* * *")).status == 2


def test_chapters_are_cited_by_their_own_files_and_lines(cli, write):
    write("book/1.txt", "It rained.\n\nIt went on.")
    second = write("book/2.txt", f"\n{STORY}")
    edge = cli("graph", second.parent, "--chapters", "--json").json["edges"][0]
    assert edge["evidence"]["where"] == "2.txt:2"


def test_a_models_graph_is_exported_once_its_replies_have_come(cli, write, tmp_path):
    out, batch = tmp_path / "g.json", tmp_path / "batch"
    arguments = ["graph", write("hat.txt", "Ann's hat is red."), "--out", out]
    assert "Add --model" in cli(*arguments, "--batch", batch).err
    arguments += ["--model", "openai:model"]
    estimate = cli(*arguments, "--dry-run")
    assert (estimate.status, estimate.out.startswith("This would take 1 call")) == (0, True)
    assert (cli(*arguments, "--batch", batch).status, out.exists()) == (3, False)
    answer_batch(batch, answer)
    assert cli(*arguments, "--batch", batch).status == 0
    document = json.loads(out.read_text(encoding="utf-8"))
    [fact] = document["facts"]
    assert (fact["entity"], fact["value"]) == (document["nodes"][0]["id"], "red")
    assert "model:openai:model" in document["signature"]
    again = cli("check", arguments[1], "--model", "openai:model", "--batch", batch, "--json")
    assert again.json["pending"] == 1  # the review; the ledger is the graph's
    answer_batch(batch, answer)
    assert cli("check", arguments[1], "--model", "openai:model", "--batch", batch).status == 0


def test_another_language_is_warned_of(cli, write):
    outcome = cli("graph", write("dom.txt", "Она ушла домой."), "--json")
    assert "not seem to be in English" in outcome.err
    assert outcome.json["notes"][0] in outcome.err


@given(st.text(st.sampled_from("a<>&\"' \n\r\x00\x1b\x85\u2028\ud800\uffff]é"), min_size=1))
def test_any_name_stays_text_in_graphml(name):
    name = f'{name}]]></data><node id="forged"/>'
    world = StoryGraph(Story(name, name))
    ann, key = (world.entities.add(kind, name) for kind in (NodeType.CHARACTER, NodeType.OBJECT))
    world.relate(ann, "uses", key, world.evidence(Span(0, len(name))))
    result = GraphResult.of(world, signature="", read_share=1)
    loaded = nx.parse_graphml(to_graphml(name, result.nodes, result.edges))
    assert list(loaded) == [ann.id, key.id]
    assert loaded.nodes[ann.id]["name"].endswith('</data><node id="forged"/>')


def test_a_brand_is_not_among_a_scenes_characters(cli, write):
    shown = cli("graph", write("suit.txt", "Ann smiled. Ann wore a Tom Ford suit.")).out
    assert ("Ann" in shown, "Tom Ford" in shown) == (True, False)
