import json
from pathlib import Path

import pytest

import storyeval
from storyeval import ScoreResult, register_metric, score
from storyeval.metrics import registry
from storyeval.pipeline.demo import DATA


@pytest.fixture(scope="module")
def result():
    return score(storyeval.load(DATA / "stories.jsonl"))


def test_the_json_opens_as_an_equal_result(result):
    document = json.loads(json.dumps(result.to_dict()))
    stored = ScoreResult.model_validate(document)
    assert stored == result
    assert json.dumps(stored.to_dict()) == json.dumps(document)
    assert [note.code for note in stored.notes] == [note.code for note in result.notes]


def test_a_stored_result_of_version_1_opens_whole():
    path = Path(__file__).parents[1] / "fixtures" / "run-v1" / "score.json"
    document = json.loads(path.read_text(encoding="utf-8"))
    stored = ScoreResult.model_validate(document)
    assert stored.to_dict() == document | {"note_codes": stored.note_codes}
    assert len(stored.to_frame()) == len(document["stories"])


def test_rows_are_dicts_with_a_key_for_each_metric(result):
    story, system = result.stories[0], result.systems[1]
    assert (type(story), type(story["words"])) == (dict, int)
    assert list(story)[:4] == ["id", "system", "prompt_id", "words"]
    typed = result.system_scores[1]
    assert system["mattr"] == typed.means["mattr"]
    assert system["intervals"]["mattr"]["low"] == typed.intervals["mattr"].low
    habit = typed.habits["overused_phrases"][0]
    assert system["details"]["overused_phrases"][0]["example"]["quote"] == habit.example.quote


@pytest.mark.parametrize("name", ["values", "means", "habits"])
def test_a_metric_may_share_its_name_with_a_typed_field(name, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    register_metric(len, name=name)
    stored = ScoreResult.model_validate(score(["Once."], metrics=[name]).to_dict())
    assert stored.stories[0][name] == stored.systems[0][name] == 5


def test_faulty_stories_and_clearly_worse_systems():
    sound, loop = "The keeper lit the lamp.", "The rain fell on the old tin roof again. " * 4
    rows = [
        {"id": f"{system}{n}", "system": system, "prompt_id": f"p{n}", "text": text}
        for system, text in (("a", sound), ("b", sound), ("c", f"{loop}And then"))
        for n in range(5)
    ]
    result = score(rows, metrics=["repeated_share", "cut_off", "rouge1"])
    faulty = [f"c{n}" for n in range(5)]
    assert [story.id for story in result.looping_stories] == faulty
    assert [story.id for story in result.cut_off_stories] == faulty
    assert [metric.name for metric in result.metrics_with_values] == ["repeated_share", "cut_off"]
    assert result.has_intervals
    assert result.clearly_worse(result.metrics[0]) == ["c"]


def test_half_a_surrogate_pair_is_kept():
    row = {"id": "a\ud800", "system": "b\ud800", "text": "It ends \ud800 here and"}
    result = score([storyeval.Story(**row)], metrics=["cut_off"])
    assert ScoreResult.model_validate(result.to_dict()) == result
