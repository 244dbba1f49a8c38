from collections import Counter

import pytest

from storyeval.core import InputError
from storyeval.judges.api import judge
from storyeval.ranking.api import rank
from storyeval.validation.api import validate
from tests.support.judging import (
    QUALITY,
    always,
    criteria_in,
    fair_judge,
    grade_of,
    graded_corpus,
    stories_in,
)
from tests.support.scripted import Scripted, answer_batch

CORPUS = graded_corpus()
FIVE = ["plot", "creativity", "development", "language_use", "overall"]
LADDER = graded_corpus(8, {f"s{grade}": grade for grade in range(6)})


def overall(corpus=CORPUS, script=fair_judge, **options):
    return judge(corpus, **{"model": Scripted(script), "criteria": ["overall"]} | options)


def pairs_of(result):
    return {frozenset((vote["left_id"], vote["right_id"])) for vote in result.votes}


def test_each_pair_of_a_prompt_is_shown_blind_in_both_orders():
    script = Scripted(fair_judge)
    result = judge(CORPUS, model=script, pairwise=True)
    assert (len(script.prompts), len(result.votes)) == (18, 90)
    assert not any(
        word in prompt for prompt in script.prompts for word in (*QUALITY, "Write about")
    )
    for vote in result.votes:
        best = max(vote["left"], vote["right"], key=QUALITY.get)
        assert (vote[vote["winner"]], vote["winner_id"]) == (best, f"{best}-{vote['prompt_id'][1]}")
    assert set(Counter((vote["pair_id"], vote["criterion"]) for vote in result.votes).values()) == {
        2
    }
    board = rank(result).to_dict()["boards"][0]
    assert [row["system"] for row in board["systems"]] == ["strong", "fair", "weak"]


def test_the_prompt_is_shown_on_request_and_changes_the_signature():
    script = Scripted(fair_judge)
    assert overall(model=script, show_prompt=True).signature != overall().signature
    assert all("Write about" in prompt for prompt in script.prompts)


def test_a_judge_that_always_says_a_gives_only_ties_and_they_are_counted():
    result = overall(script=always("A"), repeats=2)
    assert {row["mean"] for row in result.systems} == {0.5}
    (orders,) = result.orders
    assert (orders.pairs, orders.disagreements, orders.chose_first) == (18, 18, 36)


def test_one_order_alone_is_no_verdict():
    def script(prompt):
        return "Hmm." if grade_of(stories_in(prompt)[0]) == 1 else fair_judge(prompt)

    result = overall(script=script)
    assert {vote["left"] for vote in result.votes} == {"fair", "strong"}
    assert len(result.failures) == 6
    assert result.to_dict()["failures"][0]["reply"] == "Hmm."


def test_a_baseline_meets_each_other_system_and_a_lone_story_is_named():
    result = overall(CORPUS[:7], baseline="fair")
    assert len(pairs_of(result)) == 4
    assert all("fair" in (vote["left"], vote["right"]) for vote in result.votes)
    assert result.notes[0].code == "unpaired_stories"
    assert "weak-2" in result.notes[0]


def test_long_stories_are_compared_part_by_part():
    texts = {"x": "Of grade 9. " + "Of grade 1. " * 2, "y": "Of grade 5. " * 3}
    result = overall([{"system": name, "text": text} for name, text in texts.items()], part_words=3)
    assert [(vote[vote["winner"]], vote["parts"]) for vote in result.votes] == [("y", 3)] * 2


@pytest.mark.parametrize(
    "cap", [{"max_calls": 15}, {"max_cost": 0.02, "price": (1, 5), "max_tokens": 200}]
)
def test_a_cap_leaves_whole_prompts(cap):
    result = overall(graded_corpus(12), concurrency=64, **cap)
    prompts = Counter(vote["prompt_id"] for vote in result.votes)
    assert list(prompts.items()) == [(f"p{n}", 6) for n in range(len(prompts))]
    assert 2 <= len(prompts) == 12 - len(result.failures) < 12
    assert result.usage.calls <= cap.get("max_calls", 99)
    assert (result.usage.cost or 0) <= cap.get("max_cost", 0)


def test_a_budget_goes_to_close_rivals_and_a_batch_retraces_the_live_run(tmp_path):
    live = overall(LADDER, budget=40)
    gaps = Counter(abs(int(vote["left"][1]) - int(vote["right"][1])) for vote in live.votes)
    assert len(pairs_of(live)) == 40
    assert gaps[1] / gaps.total() > 5 / 15
    options = {"model": "vllm:m", "budget": 40, "batch": tmp_path}
    assert overall(LADDER, dry_run=True, **options).usage.calls == 80
    while (batched := overall(LADDER, **options)).pending:
        answer_batch(tmp_path, fair_judge)
    assert pairs_of(batched) == pairs_of(live)


@pytest.mark.parametrize(
    "rows",
    [
        [
            {"left_id": a, "right_id": b}
            for a, b in [("weak-1", "fair-1"), ("fair-1", "weak-1"), ("weak-1", "gone")]
        ],
        [{"left": a, "right": b} for a, b in [("weak-1", "fair-1"), ("weak-1", "gone")]],
        [{"model_a": "weak", "model_b": "fair", "prompt_id": prompt} for prompt in ("p1", "p9")],
        [
            {"left": "weak", "right": other, "prompt": "Write about lighthouse number 1."}
            for other in ("fair", "x")
        ],
    ],
)
def test_exactly_the_pairs_that_people_labelled_are_judged(rows):
    people = [row | {"winner": "tie"} for row in rows]
    result = overall(pairs=people)
    assert validate(human=people, judge=result).to_dict()["results"][0]["n"] == 1
    assert (pairs_of(result), len(result.votes)) == ({frozenset(("weak-1", "fair-1"))}, 2)
    assert len(result.failures) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "best"}, "no system named 'best'. Use one of: weak"),
        ({"rubric": "hana"}, "no rubric named 'hana'. Use one of: .*hanna"),
        ({"rubric": "hanna", "pairwise": True}, "does not compare pairs"),
        ({"rubric": "hanna", "show_prompt": False}, "prompt hidden"),
        ({"rubric": "magnet", "weighted": True}, "one digit"),
        ({"side_by_side": True}, "gives scores"),
        ({"budget": 0}, "^budget must be 1 or more"),
        ({"pairs": [], "baseline": "weak"}, "^pairs .* baseline"),
        ({"corpus": ["One tale.", "Another."]}, "nothing to compare"),
        (
            {"corpus": None, "pairs": [{"left": "a", "right": "b", "winner": "tie"}]},
            "Give the corpus",
        ),
        ({"pairs": [{"left": "weak", "right": "fair", "winner": "tie"}]}, "names no prompt"),
        ({"model": ["vllm:m", "vllm:m"], "dry_run": True}, "Two judges"),
    ],
)
def test_bad_usage_is_refused_before_any_call(options, message):
    with pytest.raises(InputError, match=message):
        judge(**{"corpus": CORPUS, "model": Scripted([])} | options)


def test_a_lone_verdict_is_kept_as_overall_and_the_other_criteria_fail():
    def terse(messages):
        first, second = map(grade_of, stories_in(messages[0]["content"]))
        return "[[A]]" if first > second else "[[B]]"

    result = judge(graded_corpus(1)[:2], model=terse)
    assert [(v["criterion"], v["winner_id"]) for v in result.votes] == [("overall", "fair-0")] * 2
    assert {row["criterion"] for row in result.systems if not row["failed"]} == {"overall"}
    assert "separately=True" in result.failures[0].reason
    assert not judge(graded_corpus(1)[:2], model=terse, separately=True).failures


def test_a_lone_verdict_that_may_be_on_another_criterion_is_not_kept():
    assert not judge(graded_corpus(1)[:2], model=lambda messages: "On plot, [[A]]").votes


def test_a_failed_pair_counts_once_against_its_judge_and_each_system(tmp_path):
    def picky(prompt):
        grades = set(map(grade_of, stories_in(prompt)))
        return "No." if grades == {1, 5} and "Lighthouse 0" in prompt else fair_judge(prompt)

    people = judge(CORPUS, model=Scripted(fair_judge))
    result = judge(CORPUS, model=Scripted(picky))
    result.write(tmp_path / "votes.csv")
    for table in (result, tmp_path / "votes.csv"):
        board = rank(table, stories=CORPUS, resamples=0).boards[0]
        assert {s.system: s.failures for s in board.systems} == {"strong": 1, "fair": 0, "weak": 1}
        checked = validate(people, table, resamples=0)
        assert {each.failures for each in checked.verdicts} == {1}
        assert checked.joins[0].human_only == 0


@pytest.mark.parametrize(
    ("voted_on", "options", "asked", "is_warned"),
    [
        (["overall"], {}, ["overall"], False),
        (["Language Use", "Plot"], {}, ["plot", "language_use"], False),
        (["suspense"], {}, ["overall"], True),
        (["overall"], {"criteria": ["Plot"]}, ["plot"], True),
        (["overall"], {"rubric": "agents-room"}, FIVE, False),
    ],
)
def test_labelled_pairs_are_asked_what_people_were(voted_on, options, asked, is_warned):
    pair = {"left_id": "weak-1", "right_id": "fair-1", "winner": "tie"}
    people, script = [pair | {"criterion": name} for name in voted_on], Scripted(fair_judge)
    result = judge(CORPUS, model=script, pairs=people, **options)
    assert criteria_in(script.prompts[0]) == asked
    assert any(note.code == "criteria_not_asked" for note in result.notes) is is_warned


@pytest.mark.parametrize(
    ("rubric", "failed"),
    [(None, {"weak": 2, "fair": 1, "strong": 1}), ("hanna", {"weak": 1, "fair": 0, "strong": 0})],
)
def test_an_empty_story_is_counted_beside_each_mean_that_lacks_it(tmp_path, rubric, failed):
    corpus = [CORPUS[0] | {"text": ""}, *CORPUS[1:]]
    result = judge(corpus, model=Scripted(fair_judge), rubric=rubric)
    result.write(tmp_path / "table.csv")
    assert [failure.id for failure in result.failures] == ["weak-0"]
    assert {row["system"]: row["failed"] for row in result.systems} == failed
    for table in (result, tmp_path / "table.csv"):
        board = rank(table, resamples=0).to_dict()["boards"][0]
        assert {row["system"]: row["failures"] for row in board["systems"]} == failed
