from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.llm import Examiner
from storyeval.continuity.llm.parts import split_parts
from storyeval.core import Story
from storyeval.llm import open_session
from storyeval.text.scenes import split_scenes
from tests.support.editor import block, editor, step_of, story


def world_from(text, *ledgers):
    """Each part gets the next ledger."""

    def script(prompt):
        number = 2 if "This is part 2" in prompt else 1
        return {"entities": [], "facts": [], "conflicts": []} | ledgers[number - 1]

    model = editor(ledger=script)
    with open_session() as session:
        examiner = Examiner(session, session.model(model), part_words=300)
        return examiner.examine(Story("story", text)).world, model


def person(name, *aliases, **more):
    return {"name": name, "type": "character", "aliases": aliases} | more


def fact(entity, attribute, value, quote, **more):
    return {"entity": entity, "attribute": attribute, "value": value, "quote": quote} | more


def test_a_ledger_fills_the_story_world():
    text = "I met Ann Orr at the mill. “I dreamt that I was nine,” Ann said. She kept a lamp."
    ledger = {
        "entities": [
            person("Narrator", narrator=True),
            person("Ann Orr", "Ann", "she", "Annie"),
            {"name": "lamp", "type": "Object"},
        ],
        "facts": [
            fact("Ann", "Age", 9, "I was nine", by="Ann", stance="dreamt"),
            fact("Ann Orr", "eyes", "green", "her eyes were green"),
        ],
        "relations": [
            {"source": "Ann", "relation": "possesses", "target": "lamp", "quote": "kept a lamp"},
            {"source": "Ann", "relation": "causes", "target": "Narrator", "quote": "I met Ann"},
            {"source": "Ann", "relation": "uses", "target": "lamp", "quote": "she lit it"},
        ],
    }
    world, _ = world_from(text, ledger)
    ann = world.entities.find("Ann")
    assert (ann.aliases, len(ann.mentions)) == ({"Ann Orr", "Ann"}, 2)
    assert world.entities.narrator.name == "Narrator"
    [age] = world.facts
    assert (age.entity, age.attribute, age.value, age.asserted_by) == (ann.id, "age", "9", ann.id)
    assert age.stance.dreamt
    assert [(each.entity, each.target, each.relation) for each in world.relations] == [
        (ann.id, "object:lamp", "possesses")
    ]


def test_parts_share_one_registry_but_a_shared_surname_joins_nobody():
    text = story("Mr. Orr met Ann Vale.", 270, "* * *", "Mrs. Orr met Ann.", 270)
    first = {"entities": [person("Mr. Orr", "Orr"), person("Ann Vale", "Ann")]}
    second = {"entities": [person("Mrs. Orr", "Orr"), person("Ann")]}
    world, _ = world_from(text, first, second)
    assert [entity.name for entity in world.entities] == ["Mr. Orr", "Ann Vale", "Mrs. Orr"]


def test_a_part_is_reminded_only_of_its_own_entities_even_under_a_drifted_name():
    text = story("Ann Vale was tall. Cyril was short.", 270, "* * *", "Ann Dale sat.", 270)
    first = {
        "entities": [person("Ann Vale"), person("Cyril")],
        "facts": [
            fact("Ann Vale", "height", "tall", "Ann Vale was tall"),
            fact("Cyril", "height", "short", "Cyril was short"),
        ],
    }
    _, model = world_from(text, first, {"entities": [person("Ann Dale")]})
    [recall] = [prompt for prompt in model.prompts if step_of(prompt) == "recall"]
    assert block("notes", recall) == "Ann Vale\n1. height: tall (scene 1)"


def test_a_fact_filed_under_another_name_is_recalled_by_its_words():
    text = story("Nine elms lined the avenue.", 270, "* * *", "Ten elms shook.", 270)
    first = {"facts": [fact("the avenue", "elms", "nine", "Nine elms")]}
    _, model = world_from(text, first, {})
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
