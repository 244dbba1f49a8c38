"""Criteria on which a low score is better."""

import pandas as pd
import pytest

from storyeval import InputError, judge, rank, run
from tests.support.judging import fair_judge, graded_corpus
from tests.support.scripted import Scripted

RUBRIC = """
instructions = "Rate it."
scale = [1, 5]
{top}
[[criteria]]
name = "cliche"
question = "How many?"
{own}
"""
QUIET = ("check", "report", "score", "validate")


@pytest.mark.parametrize("place", ["top", "own"])
def test_a_rubrics_direction_reaches_rank_through_the_saved_table(write, tmp_path, place):
    rubric = write("r.toml", RUBRIC.format(**{"top": "", "own": "", place: 'better = "lower"'}))
    judge(graded_corpus(6), model=Scripted(fair_judge), rubric=rubric).write(tmp_path / "r.csv")
    table = pd.read_csv(tmp_path / "r.csv")
    assert (set(table["better"]), set(table.query("system == 'weak'")["score"])) == ({"lower"}, {1})
    assert rank(tmp_path / "r.csv").boards[0].systems[0].system == "weak"


def test_run_turns_the_judges_and_peoples_boards_alike(write, tmp_path):
    corpus, model = graded_corpus(6), Scripted(fair_judge)
    rubric = write("r.toml", RUBRIC.format(top="", own=""))
    people = judge(corpus, model=model, rubric=rubric).to_frame()
    people = people[["story_id", "system", "prompt_id", "criterion", "score"]]
    options = {"judge": model, "rubric": rubric, "human": people, "skip": QUIET}
    stages = run(corpus, tmp_path / "run", lower_is_better=["Cliche"], **options).stages
    assert [stages[n].boards[0].systems[0].system for n in ("rank", "rank_human")] == ["weak"] * 2
    with pytest.raises(InputError, match="clich"):
        run(corpus, tmp_path / "run", lower_is_better=["cliches"], **options)


def test_a_composite_mirrors_a_criterion_that_runs_against_the_others(write):
    own = 'better = "lower"\n[[criteria]]\nname = "plot"\nquestion = "Good?"'
    top = 'total = "total"\naverages = {faults = ["cliche"]}'
    rubric = write("r.toml", RUBRIC.format(top=top, own=own))
    result = judge(graded_corpus(1)[:1], model=Scripted(fair_judge), rubric=rubric)
    assert [(row["criterion"], row["score"], row.get("better")) for row in result.composites] == [
        ("faults", 1, "lower"),
        ("total", 5 + 1, None),
    ]


def test_run_says_before_judging_that_people_had_other_criteria(cli, write, tmp_path):
    corpus = graded_corpus(2)
    people = [{"story_id": row["id"], "criterion": "wit", "score": 3} for row in corpus]
    inputs = write("s.jsonl", corpus), "--human", write("people.jsonl", people)
    judging = "--judge", "vllm:m", "--rubric", "hanna", "--dry-run"
    assert "cannot be validated" in cli("run", *inputs, *judging, "--out", tmp_path / "run").err
