"""A verdict claims no more than the labels show."""

import numpy as np
import pandas as pd
import pytest

from storyeval import InputError, validate
from storyeval.reports.validation import validation_view


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def stories(rng):
    prompt, system = np.indices((30, 4)).reshape(2, -1)
    rows = pd.DataFrame({"story_id": range(120), "system": system, "prompt_id": prompt})
    return rows.assign(words=rng.integers(40, 90, 120), quality=rng.normal(2.1 + 0.6 * system, 0.9))


@pytest.fixture
def rated(stories, rng):
    def rated(raters, noise):
        scores = {r: rng.normal(stories["quality"], noise).round().clip(1, 5) for r in raters}
        rows = pd.concat(stories.assign(rater=r, score=s) for r, s in scores.items())
        return rows.drop(columns="quality")

    return rated


def verdicts(people, judge, **options):
    return [each.verdict for each in validate(people, judge, resamples=200, **options).verdicts]


def turned(rows):
    return rows.assign(score=6 - rows["score"])


def test_the_higher_verdicts_need_lengths_which_texts_give(rated):
    people, judge = rated("abc", 0.6).drop(columns="words"), rated("j", 0.1)
    bare = judge.drop(columns="words")
    assert verdicts(people, bare) == ["better_than_chance"]
    assert verdicts(people, judge.assign(words=50)) == ["can_replace_rater"]
    for size, expected in (("words", "can_replace_rater"), ("score", "no_better_than_length")):
        texts = ["word " * int(n) for n in judge[size]]
        assert verdicts(people, bare.assign(text=texts)) == [expected]


def test_two_labels_an_item_are_enough_to_replace_a_rater(rated):
    (verdict,) = validate(rated("ab", 0.6), rated("j", 0.1), resamples=200).verdicts
    assert (verdict.verdict, verdict.alt_test.raters) == ("can_replace_rater", 2)


def test_no_rater_is_replaced_where_people_do_not_agree(rated):
    result = validate(rated("abcde", 3), rated("j", 0.1), resamples=200)
    (verdict,) = result.verdicts
    assert verdict.alt_test.passed
    assert verdict.verdict in ("better_than_length", "ranks_systems_only")
    assert result.summary.startswith("People barely agree")


def test_the_luckiest_of_many_random_judges_is_no_better_than_chance(stories, rated, rng):
    dice = [stories.assign(rater=f"d{n}", score=rng.integers(1, 6, 120)) for n in range(100)]
    people = rated("abc", 0.6)
    result = validate(people, pd.concat(dice), resamples=100)
    assert {each.verdict for each in result.verdicts} == {"no_better_than_chance"}
    assert "none is shown to beat chance" in result.summary
    lucky = max(result.verdicts, key=lambda each: each.evidence[0].low)
    assert lucky.evidence[0].low > 0
    assert "best of 100" in lucky.text


def test_a_reversed_judge_is_named_and_can_be_turned(rated):
    people, judge = rated("abc", 0.6), rated("j", 0.1)
    assert verdicts(people, turned(judge)) == ["reversed"]
    upright = validate(people, judge, resamples=100)
    named = validate(people, turned(judge), lower_is_better=["j"], resamples=100)
    assert (named.results, named.verdicts) == (upright.results, upright.verdicts)
    with pytest.raises(InputError, match="named 'k'"):
        validate(people, judge, lower_is_better=["k"])


def test_swapped_winners_are_reversed(rng):
    votes = pd.DataFrame({"prompt_id": range(60), "left": "x", "right": "y", "rater": "p"})
    wins = rng.random(60) < 0.5
    people = votes.assign(winner=np.where(wins, "left", "right"))
    judge = votes.assign(winner=np.where(wins, "right", "left"), rater="j")
    assert verdicts(people, judge) == ["reversed"]
    for name in "jp":
        assert verdicts(people, judge, lower_is_better=[name]) == ["better_than_chance"]


def test_a_criterion_that_runs_the_other_way(rated):
    plot, judge = rated("abc", 0.6).assign(criterion="plot"), rated("j", 0.1)
    people, top = pd.concat([plot, turned(plot).assign(criterion="flaws")]), "can_replace_rater"
    assert verdicts(people, judge) == [top, "reversed"]
    assert verdicts(people, judge, lower_is_better=["flaws"]) == [top, top]
    same_question = turned(judge).assign(criterion="flaws")
    assert verdicts(people, same_question, lower_is_better=["flaws"]) == [top]
    assert verdicts(people, same_question.assign(better="lower")) == [top]


def test_a_reversed_person_is_named_and_can_be_turned(rated):
    sound, odd = rated("abc", 0.5), rated("z", 0.5)
    (note,) = [n for n in validate([sound, turned(odd)], resamples=0).notes if n.is_warning]
    assert (note.code, ": z on overall." in note) == ("opposed_raters", True)
    named = validate([sound, turned(odd)], lower_is_better=["z"], resamples=0)
    assert named.reliability == validate([sound, odd], resamples=0).reliability


def test_a_chosen_column_is_not_set_against_itself(rated, tmp_path):
    people, judge = rated("a", 0.6), rated("j", 0.6)
    sheet = people[["story_id"]].assign(human=people["score"], gpt=judge["score"])
    sheet.to_csv(path := tmp_path / "both.csv", index=False)
    for human in (path, sheet.drop(columns="gpt").astype(str)):
        result = validate(human, path, columns={"score": "human"}, resamples=0)
        (row,) = [row for row in result.results if row.method == "pearson"]
        assert (row.judge, row.value) == ("gpt", pytest.approx(sheet.corr()["gpt"]["human"]))
    sheet.rename(columns={"human": "ann"}).to_csv(path, index=False)
    with pytest.raises(InputError, match="against themselves"):
        validate(path, path)


def test_people_in_a_table_of_everyone_are_no_judges(rated):
    people = rated("ab", 0.6)
    result = validate(people, pd.concat([people, rated("j", 0.6)]), resamples=0)
    assert [each.judge for each in result.verdicts] == ["j"]


def test_a_copy_of_peoples_rows_is_no_judge(rated):
    people = rated("abc", 0.6)
    one = people[people["rater"] == "a"]
    for copy in (people.iloc[::-1], one):
        with pytest.raises(InputError, match="against themselves"):
            validate(people, copy, resamples=0)
    result = validate(people[people["rater"] != "a"], one, resamples=0)
    assert [each.judge for each in result.verdicts] == ["a"]


def test_a_verdict_gives_brevitys_figure_where_that_is_the_one_to_beat():
    pairs = pd.DataFrame({"left": "a", "right": "b", "prompt_id": range(50)})
    pairs = pairs.assign(left_words=[50, 90] * 25, right_words=70)
    shorter, longer = ["left", "right"], ["right", "left"]
    texts = []
    for winners in (shorter * 20 + longer * 5, longer * 20 + shorter * 5):
        votes = pairs.assign(winner=winners)
        judge = pairs.assign(winner=winners[:2] * 25)
        (verdict,) = validate(votes, judge, resamples=200).verdicts
        assert verdict.verdict == "no_better_than_length"
        texts.append(verdict.text)
    assert "“the shorter story wins” gives 80%" in texts[0]
    assert "shorter" not in texts[1]


def test_a_judge_is_validated_once_under_each_signature(rated):
    runs = [rated("j", t + 0.1).assign(signature=f"judge|temperature:{t}") for t in (0, 9)]
    result = validate(rated("ab", 0.6), pd.concat(runs), resamples=0)
    assert [each.judge for each in result.verdicts] == ["j (temperature 0)", "j (temperature 9)"]


def test_the_summary_names_the_metric_that_leads_the_table(stories, rated, rng):
    words = (500 + 100 * rng.normal(stories["quality"], 1)).round()
    metrics = stories[["story_id"]].assign(word_total=words, mattr=words + 9 * stories["quality"])
    result = validate(rated("ab", 0.6).assign(words=np.tile(words, 2)), metrics, resamples=100)
    assert next(iter(validation_view(result).raters)) == "mattr"
    assert result.summary.startswith("Of 2 metrics, “mattr”")


def test_equal_ratings_are_given_as_the_reason_for_no_alpha():
    result = validate([{"story_id": n, "rater1": 3, "rater2": 3} for n in range(24)])
    assert result.reliability[0].value is None
    assert "all equal" in result.summary
