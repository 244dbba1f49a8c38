import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity import rules
from storyeval.continuity.llm import Examiner
from storyeval.continuity.llm.parts import split_parts
from storyeval.core import Story
from storyeval.llm import open_session
from storyeval.text.scenes import split_scenes
from tests.support.editor import block, editor, story


def graph_from(text, *ledgers):
    """Each part gets the next list of entities."""

    def script(prompt):
        return {"entities": ledgers["This is part 2" in prompt], "conflicts": []}

    model = editor(ledger=script)
    with open_session() as session:
        examiner = Examiner(session, session.model(model), part_words=300)
        return examiner.examine(Story("story", text)).graph, model


def person(name, *aliases, **more):
    return {"name": name, "type": "character", "aliases": aliases} | more


def test_a_ledger_fills_the_graph():
    text = "I met Ann Orr at the mill. “I dreamt that I was nine,” Ann said. She kept a lamp."
    facts = [
        ["Age", 9, "I was nine", {"by": "Ann", "stance": "dreamt"}],
        ["eyes", "green", "her eyes were green"],
        ["brother", "Narrator", "I met Ann"],
        ["possesses", "lamp", "kept a lamp"],
        ["located_at", "a mill", "at the mill"],
        ["causes", "Narrator", "I met Ann"],
        ["too short"],
    ]
    ledger = [
        person("Narrator", narrator=True),
        person("Ann Orr", "Ann", "she", "Annie", facts=facts),
        {"name": "lamp", "type": "Object"},
    ]
    graph, _ = graph_from(text, ledger)
    ann, narrator = graph.entities.find("Ann"), graph.entities.narrator
    assert (ann.aliases, len(ann.mentions)) == ({"Ann Orr", "Ann"}, 2)
    assert [each.attribute for each in graph.facts] == ["brother", "located at", "age"]
    age = graph.facts[-1]
    assert (age.entity, age.value, age.asserted_by, age.stance.dreamt) == (
        ann.id,
        "9",
        ann.id,
        True,
    )
    edges = [(each.relation, each.target) for each in graph.relations]
    assert edges == [("kinship_with", narrator.id), ("possesses", "object:lamp")]


@pytest.mark.parametrize(
    ("marks", "conflicts"), [({}, 1), ({"stance": "changed"}, 0), ("changed", 0)]
)
def test_a_told_change_excuses_a_difference(marks, conflicts):
    facts = [["hair color", "red", "was red"], ["hair colour", "black", "was black", marks]]
    graph, _ = graph_from("Ann's hair was red. Soon it was black.", [person("Ann", facts=facts)])
    assert len(rules.find(graph)) == conflicts


def test_extracting_takes_one_reading_and_finds_nothing():
    model = editor()
    with open_session() as session:
        examiner = Examiner(session, session.model(model))
        outcome = examiner.extract(Story("story", "Ann's hat is red. Ann's hat is blue."))
    assert [each.value for each in outcome.graph.facts] == ["red", "blue"]
    assert (outcome.findings, outcome.read_share, len(model.prompts)) == ((), 1, 1)


def test_parts_share_one_registry_but_a_shared_surname_joins_nobody():
    text = story("Mr. Orr met Ann Vale.", 270, "* * *", "Mrs. Orr met Ann.", 270)
    first = [person("Mr. Orr", "Orr"), person("Ann Vale", "Ann")]
    graph, _ = graph_from(text, first, [person("Mrs. Orr", "Orr"), person("Ann")])
    assert [entity.name for entity in graph.entities] == ["Mr. Orr", "Ann Vale", "Mrs. Orr"]


def test_a_part_is_reminded_only_of_its_own_entities_even_under_a_drifted_name():
    text = story("Ann Vale was tall. Cyril was short.", 270, "* * *", "Ann Dale sat.", 270)
    first = [
        person("Ann Vale", facts=[["height", "tall", "Ann Vale was tall"]]),
        person("Cyril", facts=[["height", "short", "Cyril was short"]]),
    ]
    _, model = graph_from(text, first, [person("Ann Dale")])
    notes = {block("notes", prompt) for prompt in model.prompts}
    assert notes == {"", "Ann Vale\n1. height: tall (scene 1)"}


def test_a_fact_filed_under_another_name_is_recalled_by_its_words():
    text = story("Nine elms lined the avenue.", 270, "* * *", "Ten elms shook.", 270)
    first = [{"name": "the avenue", "facts": [["elms", "nine", "Nine elms"]]}]
    _, model = graph_from(text, first, [])
    assert any("1. elms: nine" in block("notes", prompt) for prompt in model.prompts)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=20), st.integers(40, 200))
def test_parts_hold_every_scene_once_and_none_is_too_long(sizes, longest):
    text = "\n\n* * *\n\n".join("word " * size for size in sizes)
    scenes = split_scenes(text)
    parts = split_parts(text, scenes, longest)
    assert [scene for part in parts for scene in part.scenes] == scenes
    for part in parts:
        assert part.words <= longest
        assert part.text == part.shown.of(text)
        assert part.shown.start <= part.span.start < part.span.end == part.shown.end
