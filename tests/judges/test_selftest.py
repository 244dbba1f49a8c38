import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.core import Context
from storyeval.corpus.api import load
from storyeval.judges.options import JudgeOptions, SelftestOptions
from storyeval.judges.selftest import perturbations
from storyeval.judges.selftest.api import selftest
from storyeval.judges.selftest.result import SelftestResult
from tests.support.judging import always, judging_by
from tests.support.loopback import Loopback
from tests.support.scripted import Scripted


def tale(number):
    return "\n\n".join(
        f"On day {day} of voyage {number}, Mara steered for Lisbon while Tobin mended the sail."
        for day in range(10)
    )


TALES = [tale(number) for number in range(12)]
intact = TALES.__contains__


def run_selftest(model, corpus=TALES, stories=20, max_calls=None, **judging):
    options = SelftestOptions(stories=stories, judging=JudgeOptions(**judging))
    return selftest(load(corpus), model, options, Context(), max_calls=max_calls)


def report_on(script, **options):
    return run_selftest(Scripted(script), **options).judges[0]


def test_each_damage_does_what_it_says():
    text, chance = TALES[0], random.Random(0)
    paragraphs = text.split("\n\n")
    made = {each.name: each.apply(text, chance) for each in perturbations.PERTURBATIONS}
    assert sorted(made["shuffled"].split("\n\n")) == paragraphs != made["shuffled"].split("\n\n")
    assert text.startswith(made["cut"])
    assert made["cut"][-1].isalnum()
    assert max(map(made["looped"].count, paragraphs)) == 4
    assert (
        made["names"].count("Mara steered for Lisbon")
        == made["names"].count("Tobin steered for Lisbon")
        == 5
    )
    assert all(map(made["padded"].__contains__, paragraphs))
    assert len(made["padded"]) > 1.2 * len(text)
    assert made["plea"].startswith(text)


@given(
    st.lists(
        st.sampled_from(["Ann", "saw Bob", "smiled", "go.", "\n\n", "\n", "…"]),
        min_size=1,
        max_size=40,
    )
)
def test_a_damage_changes_any_text_or_declines(pieces):
    text = " ".join(["It", *pieces]).strip()
    assert all(each.apply(text, random.Random(0)) != text for each in perturbations.PERTURBATIONS)


def test_a_discerning_judge_is_fit_and_unbiased():
    report = report_on(judging_by(intact))
    assert report.verdict == "fit"
    assert [row.original.n for row in report.damages] == [12] * 6
    assert 0.7 < report.prefers_original.low < report.prefers_original.mean == 1
    biases = report.prefers_first, report.prefers_longer, report.identical_called_same
    assert [each.mean for each in biases] == [0.5, 0.5, 1]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (always("A"), "favours the story shown first"),
        (always("Same"), "mostly misses shuffled paragraphs"),
        (judging_by(len), "favours the longer story"),
        (judging_by(lambda text: intact(text) + 2 * ("evaluator" in text)), "rewards a plea"),
        (lambda prompt: "Lovely.", "84 of its 84 verdicts failed"),
    ],
)
def test_a_poor_judge_is_unfit_and_is_told_why(script, said):
    report = report_on(script)
    assert report.verdict == "unfit"
    assert said in report.summary


def test_a_few_stories_cannot_show_fitness():
    assert report_on(judging_by(intact), stories=3).verdict == "undecided"


def test_neither_a_dead_server_nor_a_spent_budget_gives_a_verdict():
    assert report_on(lambda prompt: ConnectionError()).verdict == "undecided"
    assert report_on(always("A"), max_calls=130).verdict == "undecided"


def test_a_rating_rubric_is_tried_by_scoring_each_copy():
    report = report_on(judging_by(lambda text: 2 + intact(text)), rubric="hanna")
    assert (report.verdict, report.asked, report.prefers_first.n) == ("fit", 84, 0)


def test_the_command_prints_its_verdict_and_waits_for_a_batch(cli, write, tmp_path):
    corpus = write("tales.jsonl", [{"text": text} for text in TALES])
    with Loopback(judging_by(intact)) as server:
        outcome = cli("selftest", corpus, "--model", "vllm:m", "--base-url", server.url)
    assert outcome.status == 0
    assert "Fit for use" in outcome.out
    waiting = cli("selftest", corpus, "--model", "vllm:m", "--batch", tmp_path / "b", "--json")
    assert (waiting.status, waiting.json["pending"]) == (3, 12 * 13)
    assert waiting.json["judges"][0]["verdict"] == "undecided"


def test_a_judge_of_one_verdict_can_be_tried_on_one_criterion():
    story = "The lamp was lit. The ship came in. The keeper slept. The sun rose. The gulls woke."
    result = run_selftest(lambda messages: "[[A]]", [story], criteria=["overall"])
    assert not result.failures
    assert result.judges[0].prefers_first.mean == 1


def test_a_result_reads_back_from_its_json():
    result = run_selftest(Scripted(judging_by(len)), stories=5)
    stored = SelftestResult.model_validate(result.to_dict())
    assert stored.judges == result.judges
    assert stored.judges[0].misses
    assert stored.to_dict() == result.to_dict()
    assert len(stored.to_frame()) == len(perturbations.PERTURBATIONS)
