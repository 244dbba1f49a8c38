import json

import pytest

from storyeval.continuity.graph.vocabulary import ATTRIBUTES
from storyeval.continuity.llm import Examiner, method_for
from storyeval.continuity.llm.prompts import wording
from storyeval.core import Story
from storyeval.llm import ModelSpec, open_session
from tests.support.editor import block, by_rule, checked, editor, quotes, story, without_rules
from tests.support.scripted import Scripted

BRASS, IRON = "Ann Orr has green eyes and a BRASS KEY.", "Ann, her eyes brown, turns the iron key."
TEXT = story(BRASS, 270, IRON)


@pytest.fixture(autouse=True)
def _no_rules(monkeypatch):
    without_rules(monkeypatch)


def listing(first=(), last=()):
    """A model that lists these facts for the first passage and the last."""

    def script(prompt):
        passage = block("story", prompt)
        rows = first if BRASS in passage else last if IRON in passage else ()
        return {
            "things": [{"entity": e, "colour_material_or_size": v} for e, a, v in rows if not a],
            "people": [{"entity": e, "attribute": a, "value": v} for e, a, v in rows if a],
        }

    return Scripted(script)


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (("BRASS KEY", "", "brass"), ("the iron key", "", "iron key")),
        (("key", "", "brass"), ("iron key", "", "one")),
        (("Ann Orr", "eye colour", "green"), ("Ann", "eye color", "brown")),
    ],
)
def test_the_rules_compare_what_passages_list(first, last):
    model = listing([first], [last])
    result = checked(TEXT, model, method="passages", min_confidence=0)
    assert (quotes(result), result["complete"]) == ([[BRASS, IRON]], True)
    assert max(len(block("story", prompt).split()) for prompt in model.prompts) <= 150


@pytest.mark.parametrize(
    "last", [("key", "", "wood"), ("Bo", "eye colour", "brown"), ("key", "", "turns")]
)
def test_what_the_passage_does_not_say_is_dropped(last):
    first = [("key", "", "brass"), ("Bo", "eye colour", "green")]
    result = checked(TEXT, listing(first, [last]), method="passages", min_confidence=0)
    assert (result["findings"], result["complete"]) == ([], True)


def test_a_list_that_loops_and_never_closes_keeps_its_facts():
    def script(prompt):
        value = "brass" if BRASS in prompt else "iron"
        fact = json.dumps({"entity": "key", "value": value})
        return '{"things": [' + f"{fact}, " * 9 + fact[:20]

    result = checked(TEXT, Scripted(script), method="passages", min_confidence=0)
    assert quotes(result) == [[BRASS, IRON]]


@pytest.mark.parametrize("reply", ["A fine passage.", "{}", '{"things": [{"who": "Ann"}]}'])
def test_a_model_that_lists_nothing_usable_has_not_read_the_story(reply):
    result = checked(TEXT, lambda messages: reply, method="passages")
    assert (result["findings"], result["read_share"]) == (None, 0)


def test_the_offline_findings_stand_whatever_a_weak_model_lists(monkeypatch):
    without_rules(monkeypatch, by_rule)
    result = checked("Ann's hat is red. Ann's hat is blue.", listing(), method="passages")
    assert [each["confidence"] for each in result["findings"]] == [0.9]


def test_a_model_that_cannot_keep_a_ledger_is_pointed_to_passages():
    assert "method='passages'" in checked(TEXT, editor(ledger="?"))["failures"][0]["reason"]


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("local", "passages"),
        ("local:HuggingFaceTB/SmolLM3-3B", "passages"),
        ("local:my-folder", "passages"),
        ("ollama:qwen2.5:0.5b", "passages"),
        ("vllm:SmolLM2-360M-Instruct", "passages"),
        ("local:Llama-3.3-70B-Instruct", "atlas"),
        ("vllm:Qwen3-235B-A22B", "atlas"),
        ("openrouter:mistralai/mixtral-8x7b", "atlas"),
        ("openai:gpt-4.1", "atlas"),
    ],
)
def test_a_small_model_gets_passages_unasked(name, method):
    assert method_for(ModelSpec(name)) == method


def test_a_dry_run_counts_a_call_for_each_passage():
    model = listing()
    checked(TEXT, model, method="passages")
    dry = checked(TEXT, "ollama:llama3.2:3b", dry_run=True)
    assert (dry["coverage"]["tier"], dry["usage"]["calls"]) == ("passages", len(model.prompts))


def test_the_attributes_asked_for_are_the_vocabularys():
    assert set(wording()["passage_attributes"]) <= set(ATTRIBUTES)


def test_a_value_under_the_wrong_attribute_goes_where_the_vocabulary_has_it():
    fact = {"entity": "Bo", "attribute": "place of origin", "value": "left leg"}
    model = Scripted(lambda prompt: {"things": [], "people": [fact]})
    with open_session() as session:
        examiner = Examiner(session, session.model(model), method="passages")
        graph = examiner.extract(Story("story", "Bo limps on his left leg.")).graph
    assert [(each.attribute, each.value) for each in graph.facts] == [("injury", "left leg")]
