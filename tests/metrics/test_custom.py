import math

import numpy as np
import pytest

from storyeval import InputError, register_metric, score
from storyeval.metrics import compute, registry


@pytest.fixture(autouse=True)
def no_registered_metrics(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


def values(rows, name, **options):
    return [story[name] for story in score(rows, metrics=[name], **options).stories]


def test_a_story_is_passed_over_only_for_a_required_input():
    @register_metric(better="higher")
    def longer(text, reference, prompt="?"):
        """Characters more than the reference and the prompt."""
        return len(text) - len(reference) - len(prompt)

    pair = {"text": "Twelve chars", "reference": "Hi"}
    assert values([pair, pair | {"prompt": "Write"}, {"text": "Alone"}], "longer") == [9, 5, None]
    [declared] = score([pair], metrics=["longer"]).metrics
    assert declared.meaning == "Characters more than the reference and the prompt"


def test_it_gets_the_text_as_typed_without_the_skipped_parts():
    seen = []
    register_metric(lambda text: seen.append(text), name="watch")
    text = "LICENCE\n“One.”  Two.\nGo on!\nThree."
    skipped = [
        {"start": 0, "end": 7, "kind": "boilerplate"},
        {"start": 21, "end": 27, "kind": "user"},
    ]
    assert values([{"text": text, "segments": skipped}], "watch") == [None]
    assert seen == ["“One.”  Two.\n\nThree."]


@pytest.mark.parametrize("wrong", [math.nan, "4", [4], np.zeros(2), 1j, ZeroDivisionError])
def test_a_broken_metric_fails_alone(wrong):
    def fickle(text):
        return np.True_ if text == "b" else 1 / 0 if wrong is ZeroDivisionError else wrong

    register_metric(fickle)
    result = score(["a", "b"], metrics=["words", "fickle"])
    assert [(story["words"], story["fickle"]) for story in result.stories] == [(1, None), (1, 1)]
    assert [failure.reason.split()[0] for failure in result.failures] == ["fickle"]


@pytest.mark.parametrize(
    ("function", "options", "complaint"),
    [
        (len, {"name": "Words"}, "taken"),
        (lambda text: 1, {}, "not a plain name"),
        (len, {"better": "more"}, "not a direction"),
        (lambda text, model: 1, {"name": "mine"}, "missing a required argument: 'model'"),
        (lambda prompt, text: 1, {"name": "mine"}, "the text first"),
        ("mine", {}, "as name="),
    ],
)
def test_a_mistake_is_refused_at_once(function, options, complaint):
    with pytest.raises(InputError, match=complaint):
        register_metric(function, **options)


def test_a_changed_function_is_never_answered_from_the_cache(tmp_path):
    for answer in (1, 2):
        register_metric(lambda text, answer=answer: answer, name="mine")
        [story] = score(["Once."], metrics=["words", "mine"], cache=tmp_path).stories
        assert story["mine"] == answer


def test_plugins_work_in_worker_processes_and_jobs_change_nothing(cli, write, monkeypatch):
    monkeypatch.setattr(compute, "MIN_CHARACTERS_FOR_PROCESSES", 0)
    plugin = write("mine.py", "import storyeval\nstoryeval.register_metric(len, name='size')\n")
    stories = write("s.jsonl", [{"text": "word " * count} for count in range(1, 9)])
    arguments = ("score", stories, "--plugin", plugin, "--json", "--no-cache")
    alone, together = cli(*arguments).json, cli(*arguments, "--jobs", "2").json
    assert alone == together
    assert alone["stories"][0]["size"] == 5
