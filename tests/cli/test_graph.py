import json

import networkx as nx
import pytest

from storyeval.pipeline.graphing import graph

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
    assert loaded.number_of_edges() == len(document["edges"]) == len(graph(story).to_frame())


def test_the_terminal_lists_the_scenes(cli, story):
    rows = cli("graph", story).out.splitlines()
    assert rows[2].split()[:3] == ["2", "1", "5"]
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
