import math
from pathlib import Path

import pytest

import storyeval
from storyeval import InputError, score
from storyeval.core import shelf
from storyeval.corpus import load_labels
from storyeval.metrics import measuring, registry, summaries
from storyeval.pipeline.demo import DATA

ROWS = [
    {"id": f"{system}{n}", "system": system, "prompt_id": f"p{n}", "text": "word " * (n + size)}
    for system, size in (("a", 1), ("b", 11))
    for n in range(6)
]


@pytest.fixture(autouse=True)
def no_registered_metrics(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


def test_an_unreadable_story_is_a_failure_and_in_no_mean(cli, write):
    rows = [*ROWS, {"id": "empty", "system": "a", "prompt_id": "p9", "text": None}]
    outcome = cli("score", write("s.jsonl", rows), "--json")
    document = outcome.json
    assert outcome.status == 3
    assert document["failures"] == [
        {"id": "empty", "stage": "score", "reason": "the story is empty"}
    ]
    assert [story["words"] for story in document["stories"]][-2:] == [16, None]
    system = document["systems"][0]
    assert system["words"] == 3.5
    interval = system["intervals"]["words"]
    assert (interval["n"], interval["failed"]) == (6, 1)
    assert 1 < interval["low"] < 3.5 < interval["high"] < 6


def test_the_saved_table_is_ratings(cli, write, tmp_path):
    path, out = write("s.jsonl", ROWS), tmp_path / "scores.csv"
    outcome = cli("score", path, "--metrics", "words,rouge1", "--out", out)
    assert outcome.status == 0
    assert "No rouge1: the story has no reference." in outcome.out
    table = load_labels(out)
    assert (len(table.frame), set(table.frame["kind"]), table.failures) == (12, {"metric"}, ())
    assert "would be overwritten" in cli("score", path, "--out", path).err


def test_users_register_a_function():
    @storyeval.register_metric(better="higher")
    def longer(text, reference):
        """Characters more than the reference."""
        return len(text) - len(reference)

    result = score([{"text": "Four", "reference": "Hi"}, {"text": "None"}], metrics=["longer"])
    assert [story["longer"] for story in result.stories] == [2, None]
    assert result.metrics[0]["meaning"] == "Characters more than the reference"
    with pytest.raises(InputError, match="taken"):
        storyeval.register_metric(longer, name="words")


def test_a_broken_metric_fails_alone():
    outcomes = {"a": lambda: 1 / 0, "b": lambda: math.nan, "c": lambda: "4", "d": lambda: True}
    storyeval.register_metric(lambda text: outcomes[text](), name="fickle")
    result = score(list("abcd"), metrics=["words", "fickle"])
    assert [(s["words"], s["fickle"]) for s in result.stories] == [(1, None)] * 3 + [(1, 1)]
    assert [failure.reason.split()[1] for failure in result.failures] == ["raised", "gave", "gave"]


def test_plugins_work_in_worker_processes_and_jobs_change_nothing(cli, write, monkeypatch):
    monkeypatch.setattr(measuring, "CHARACTERS_FOR_PROCESSES", 0)
    plugin = write("mine.py", "import storyeval\nstoryeval.register_metric(len, name='size')\n")
    arguments = ("score", write("s.jsonl", ROWS), "--plugin", plugin, "--json", "--no-cache")
    alone, together = cli(*arguments).json, cli(*arguments, "--jobs", "2").json
    assert alone == together
    assert alone["stories"][0]["size"] == 5


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no metric named 'bleu'.*rougeL"):
        score(["Once."], metrics=["bleu"])


def test_every_metric_has_a_card():
    cards = {path.stem for path in (Path(__file__).parents[2] / "metrics").glob("*.md")}
    assert cards - {"README"} == set(registry.built_in(registry.MetricSettings()))


def test_working_in_pieces_and_on_disk_changes_nothing(monkeypatch):
    corpus = storyeval.load(DATA / "stories.jsonl")
    whole = score(corpus).to_dict()
    assert any(
        habit["beyond_chance"] for habit in whole["systems"][1]["details"]["overused_phrases"]
    )
    monkeypatch.setattr(summaries, "HASHES_AT_ONCE", 300)
    monkeypatch.setattr(shelf, "BYTES_IN_MEMORY", 1000)
    assert score(corpus).to_dict() == whole
