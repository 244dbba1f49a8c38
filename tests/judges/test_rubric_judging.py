"""Rating on rubrics: alone, side by side, in parts, and as an editor."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.core import Segment, Story
from storyeval.judges.api import judge
from storyeval.judges.passages import Subject, aligned_passages
from storyeval.judges.rubric import load_rubric
from tests.support.judging import (
    QUALITY,
    always,
    criteria_in,
    fair_judge,
    grade_of,
    graded_corpus,
    stories_in,
)
from tests.support.loopback import Loopback, Response
from tests.support.scripted import Scripted, completion

CORPUS = graded_corpus()


def test_ratings_carry_their_story_rater_reason_and_signature():
    script = Scripted(fair_judge)
    result = judge(CORPUS, model=script, rubric="hanna")
    assert len(script.prompts) == 9
    assert all(row["score"] == QUALITY[row["system"]] for row in result.ratings)
    expected = {"story_id": "weak-0", "prompt_id": "p0", "rater": "scripted", "kind": "judge"}
    expected |= {"words": 11, "reason": "On relevance.", "signature": result.signature}
    assert expected.items() <= result.ratings[0].items()
    assert [row["score"] for row in result.composites[:3]] == [1, 3, 5]


def test_ttcw_counts_tests_passed_and_can_ask_each_alone():
    script = Scripted(lambda prompt: "Yes." if "Originality" in prompt else "No, it does not.")
    result = judge(CORPUS[:1], model=script, rubric="ttcw", separately=True)
    assert len(script.prompts) == 14
    assert result.composites[0]["score"] == 3


def test_empty_stories_fail_and_relevance_needs_a_prompt():
    result = judge(["A tale of grade 2.", " "], model=Scripted(fair_judge), rubric="hanna")
    assert [failure.reason for failure in result.failures] == ["the story is empty"]
    assert len(result.ratings) == 5
    assert result.notes[0].code == "criterion_needs_prompt"


def test_a_panel_keeps_each_judges_rows_and_one_judges_failure_is_its_own():
    panel = [Scripted(always(2), "two"), Scripted(always(4), "four"), Scripted(always(9), "nine")]
    result = judge(
        CORPUS[:1], model=panel, rubric="hanna", criteria=["surprise"], repeats=2, temperature=1
    )
    assert [(row["rater"], row["score"]) for row in result.ratings] == [("two", 2)] * 2 + [
        ("four", 4)
    ] * 2
    assert panel[0].settings == [{"temperature": 1, "max_tokens": 4096}] * 2
    assert result.systems == (
        {"system": "weak", "criterion": "surprise", "mean": 3, "n": 4, "failed": 2},
    )


def test_each_score_says_whether_it_was_weighted():
    odds = [{"token": str(n), "logprob": math.log(0.5)} for n in (4, 5)]
    tokens = [
        {"token": '{"surprise": {"score": '},
        {"token": "4", "top_logprobs": odds},
        {"token": "}}"},
    ]
    text = "".join(token["token"] for token in tokens)
    with_odds = Response(200, completion(text, logprobs={"content": tokens}))
    options = {"model": "vllm:m", "rubric": "hanna", "criteria": ["surprise"]}
    with Loopback(lambda prompt: with_odds if "grade 1" in prompt else text) as server:
        result = judge(CORPUS[:2], base_url=server.url, weighted=True, **options)
        plain = judge(CORPUS[:1], base_url=server.url, **options)
    scores = [(row["score"], row["method"]) for row in (*result.ratings, *plain.ratings)]
    assert scores == [(4.5, "weighted"), (4, "stated"), (4, "stated")]
    assert result.notes[0].code == "unweighted_scores"
    assert "logprobs" not in server.bodies[-1]


def test_a_long_story_is_refused_by_name_or_read_whole_in_parts():
    story = [{"id": "long", "text": "It was grade 1. " * 1000 + "It was grade 5. " * 500}]
    script = Scripted(fair_judge)
    options = {"model": script, "rubric": "hanna", "context_tokens": 4096}
    (failure,) = judge(story, **options).failures
    assert failure.id == "long"
    assert "part_words" in failure.reason
    row = judge(story, part_words=2000, concurrency=1, **options).ratings[0]
    assert (row["score"], row["parts"], row["read_share"]) == (pytest.approx(7 / 3), 3, 1)
    assert " ".join(stories_in(prompt)[0] for prompt in script.prompts) == story[0]["text"].strip()


@given(st.lists(st.sampled_from(["Go.", "on", "and on\n\n", "*"]), max_size=60), st.integers(1, 30))
def test_parts_hold_every_word_once(pieces, part_words):
    subject = Subject(Story("s", " ".join(["Start", *pieces])))
    parts = [part for (part,) in aligned_passages([subject], "story", part_words)]
    assert "".join(part.span.of(subject.story.text) for part in parts) == subject.story.text
    assert all(part.words for part in parts)


def test_magnet_samples_five_evenly_spaced_units_and_never_pads():
    chapters = [f"Chapter {n}\n\nThis is number {n}. It goes on." for n in range(1, 10)]
    long, short = (Subject(Story("s", "\n\n".join(each))) for each in (chapters, chapters[:2]))
    shown = [each.shown()[:9] for (each,) in aligned_passages([long], "chapter", None)]
    assert shown == [f"Chapter {n}" for n in (1, 3, 5, 7, 9)]
    assert len(aligned_passages([long, short], "chapter", None)) == 2


def test_side_by_side_scores_and_quotes_go_to_the_right_stories():
    def script(prompt):
        grades = dict(zip("ABC", map(grade_of, stories_in(prompt)), strict=False))
        entry = {
            label: {"score": 10 * n, "quote": f"of GRADE {min(n, 3)}"}
            for label, n in grades.items()
        }
        sheets = {label: dict.fromkeys(criteria_in(prompt), entry[label]) for label in grades}
        return sheets | {"winner": max(grades, key=grades.get)}

    model = Scripted(script)
    result = judge(
        graded_corpus(6), model=model, rubric="magnet", criteria=["overall"], side_by_side=True
    )
    assert len({tuple(map(grade_of, stories_in(prompt))) for prompt in model.prompts}) > 2
    assert all(row["score"] == 10 * QUALITY[row["system"]] for row in result.ratings)
    quotes = {row["system"]: [each["quote"] for each in row["evidence"]] for row in result.ratings}
    assert quotes == {"weak": ["of grade 1"], "fair": ["of grade 3"], "strong": []}
    assert [vote[vote["winner"]] for vote in result.votes] == ["strong"] * 12


def test_a_users_turns_are_shown_as_theirs_unless_the_rubric_hides_them():
    text = "The door opens.\nI refuse.\nIt shuts."
    story = Story("s", text, segments=(Segment(16, 25, "user"),), extra={"persona": "A shy baker"})
    script = Scripted(always(3))
    hiding = load_rubric("hanna").model_copy(update={"show_user_turns": False})
    results = [judge([story], model=script, rubric=name) for name in ("narra-gym", hiding)]
    assert "[The user: I refuse.]" in script.prompts[0]
    assert "A shy baker" in script.prompts[0]
    assert "refuse" not in script.prompts[1]
    assert [row["criterion"] for row in results[0].composites] == ["StoryQ", "UX"]
    assert results[0].ratings[0]["words"] == 5


def test_a_column_that_the_judge_should_see_and_no_story_has_is_named():
    result = judge(CORPUS[:1], model=Scripted(always(3)), rubric="narra-gym")
    assert result.notes[0].code == "shown_columns_missing"


def criticism(quote, category="logical_consistency"):
    return {"category": category, "comment": "Mend it.", "quote": quote}


def test_the_editor_counts_each_real_criticism_once_per_10000_words():
    text = "The sea\nwas dry. " + "Waves rolled in. " * 32
    given = [criticism("the sea was dry"), criticism("The sea was dry"), criticism("Waves rolled")]
    given += [criticism("The moon was square"), criticism("was dry", "spelling")]
    script = Scripted([{"criticisms": given}])
    result = judge([text], model=script, rubric="magnet-editor", criteria=["logical_consistency"])
    (row,) = result.ratings
    assert (row["criticisms"], row["per_10k_words"], row["score"]) == (2, 200, -200)
    assert [text[each["start"] : each["end"]] for each in result.criticisms] == [
        "The sea\nwas dry",
        "Waves rolled",
    ]
    assert (result.notes[0].code, row["quotes_not_found"]) == ("quotes_not_found", 1)


@pytest.mark.parametrize(
    "reply", [*({"criticisms": [criticism("not there")] * n} for n in (1, 300)), {}, "No faults."]
)
def test_an_editor_that_invents_or_rambles_does_not_find_a_story_flawless(reply):
    result = judge(
        ["The sea was dry."], model=Scripted(lambda prompt: reply), rubric="magnet-editor"
    )
    assert (result.ratings, len(result.failures)) == ((), 1)
