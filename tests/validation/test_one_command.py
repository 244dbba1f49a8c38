import pandas as pd
import pytest

from storyeval import InputError, validate
from storyeval.validation.result import ValidateResult
from tests.support.judging import grade_of, stories_in
from tests.support.labelled import corpus, ratings, reader, votes
from tests.support.scripted import Scripted, answer_batch

STORIES = corpus()
VOTES = votes(STORIES)


def validated(labels, judge=None, **options):
    return validate(labels, judge, **{"stories": STORIES, "resamples": 0} | options)


def pooled(result, method):
    rows = (*result.results, *result.baselines)
    return {r.judge: (r.value, r.n) for r in rows if (r.level, r.method) == ("pooled", method)}


def test_a_model_judges_just_the_labelled_pairs_in_both_orders():
    model = reader()
    result = validated(VOTES[:40], model=model)
    assert len(model.prompts) == result.usage.calls == 40
    assert pooled(result, "accuracy")["reader"] == (1, 20)
    assert result.judging.rubric.criteria == ("overall",)
    assert ValidateResult.model_validate(result.to_dict()).to_dict() == result.to_dict()


def test_everyone_is_measured_on_the_sample():
    other = VOTES.assign(rater="other", winner="left").drop_duplicates()
    result = validated(VOTES, other, model=reader(), sample=12)
    sizes = {name: n for name, (_, n) in pooled(result, "accuracy").items()}
    assert sizes == {"reader": 12, "other": 12, "length": 12, "one rater": 24}
    assert result.units == 12


def test_rated_texts_need_no_corpus_and_are_asked_about_by_name():
    texts = {story.id: story.text for story in STORIES}
    labels = ratings(STORIES, criteria=("Wit", "Pace"))
    model = reader()
    result = validated(labels.assign(text=labels["story_id"].map(texts)), model=model, stories=None)
    assert len(model.prompts) == len(STORIES)
    assert "Pace" in model.prompts[0]
    assert [row.value for row in result.results if row.method == "kappa"] == [1, 1]
    assert "system" not in {row.level for row in result.results}


def test_a_rubric_of_scores_rates_each_story_of_the_pairs_once(write):
    rubric = write(
        "r.toml", 'instructions = "Rate."\nscale = [1, 5]\ncriteria = [{name="q", question="Q?"}]'
    )
    model = reader()
    result = validated(VOTES, model=model, rubric=rubric)
    assert (len(model.prompts), pooled(result, "accuracy")["reader"]) == (48, (1, 48))


def test_stories_without_a_text_are_left_out_with_a_warning():
    result = validated(ratings(STORIES), model=reader(), stories=STORIES[3:])
    assert pooled(result, "kendall")["reader"][1] == 45
    assert "texts_missing" in [note.code for note in result.notes]


def test_a_dry_run_a_batch_and_a_budget(cli, write, tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv", index=False)
    stories = write("stories.jsonl", [story.to_dict() for story in STORIES])
    given = ["--human", tmp_path / "votes.csv", "--stories", stories, "--resamples", 0]
    assert cli("validate", *given, "--dry-run").status == 2
    given += ["--model", "openai:any", "--sample", 10, "--batch", tmp_path / "b", "--no-cache"]
    assert "Judging 10 pairs would take 20 calls" in cli("validate", *given, "--dry-run").out
    assert cli("validate", *given).status == 3
    answer_batch(tmp_path / "b", reader().script)
    assert cli("validate", *given, "--json").json["results"][0]["value"] == 1
    capped = validated(VOTES, model=reader(), max_calls=30)
    assert pooled(capped, "accuracy")["reader"] == (1, 15)
    assert capped.failures


def test_a_named_set_brings_its_stories_rubric_and_published_judges(data, tmp_path, monkeypatch):
    monkeypatch.setenv("STORYEVAL_DATASET_MIRROR", str(data / "published"))
    model = Scripted(lambda prompt: {"Narrative Ending": {"answer": "no"}}, "ours")
    result = validate("dataset:ttcw", model=model, criteria=["narrative ending"], resamples=0)
    assert len(model.prompts) == 36
    assert not result.failures
    assert {"ours", "gpt4", "one rater"} <= pooled(result, "accuracy").keys()
    assert "“ours”" in result.summary


def test_several_models_are_also_measured_as_a_panel():
    def failing(prompt):
        return "Hm." if STORIES[0].text in stories_in(prompt) else reader().script(prompt)

    models = [reader(name="high", answers=(5, 5, 1)), reader(name="low", answers=(5, 1, 1))]
    labels = ratings(STORIES)
    kappa = pooled(validated(labels, model=models), "kappa")
    assert kappa["the panel"][0] == 1 > kappa["high"][0]
    assert "the panel" not in pooled(validated(labels, model=models, panel=False), "kappa")
    result = validated(labels, model=[*models, Scripted(failing)])
    (verdict,) = result.verdicts_of("the panel")
    assert (verdict.n, verdict.failures, len(result.failures)) == (47, 1, 1)


def test_a_panel_of_tables_averages_scores_the_right_way_up():
    tables = [
        ratings(STORIES, scores, ["overall"]).query("rater == 'ann'").assign(rater=name)
        for name, scores in {"sure": (5, 3, 1), "unsure": (2, 2.1, 2.2)}.items()
    ]
    assert "the panel" not in pooled(validated(VOTES, tables), "accuracy")
    assert pooled(validated(VOTES, tables, panel=True), "accuracy")["the panel"][0] == 1
    turned = validated(VOTES, tables, panel=True, lower_is_better=["sure"])
    assert pooled(turned, "accuracy")["the panel"][0] == 0
    assert "no_panel" in [note.code for note in validated(VOTES, tables[0], panel=True).notes]


def test_partially_is_a_category_between_no_and_yes():
    labels = ratings(STORIES, ("Yes", "Partially", "No"))
    blunt = ratings(STORIES, ("yes", "yes", "no")).assign(rater="blunt").drop_duplicates()
    result = validated(labels, blunt, model=reader(answers=("yes", "partially", "no")))
    accuracy = {name: value for name, (value, _) in pooled(result, "accuracy").items()}
    assert accuracy == {"reader": 1, "blunt": pytest.approx(2 / 3), "one rater": 1}
    assert result.scale_use[0].scores == (0, 0.5, 1)


def test_listed_categories_are_numbered_in_every_table_and_explained_to_the_model():
    names = ["None", "Some", "A lot"]
    labels, model = ratings(STORIES, ("a lot", "Some", "None")), reader(answers=(3, 2, 1))
    shy = ratings(STORIES, ("Some", "Some", "None")).assign(rater="shy").drop_duplicates()
    accuracy = pooled(validated(labels, shy, model=model, categories=names), "accuracy")
    assert (accuracy["reader"], accuracy["shy"]) == ((1, 48), (pytest.approx(2 / 3), 48))
    assert "1 for None, 2 for Some, 3 for A lot" in model.prompts[0]
    with pytest.raises(InputError, match=r"'a lot' .* is not one of the categories"):
        validated(labels, categories=names[:2])


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize("more", [{}, {"criterion": "wit"}])
def test_one_sheet_with_a_human_column(tmp_path, twice, more):
    rows = [
        {"story_id": s.id, "Human": g, "same": g, "opposite": 4 - g} | more
        for s in STORIES
        for g in [grade_of(s.text)]
    ]
    pd.DataFrame(rows).to_csv(sheet := tmp_path / "sheet.csv", index=False)
    result = validated(sheet, sheet if twice else None)
    tau = {
        row.judge: row.value for row in result.results if row.method == "kendall" and row.n == 48
    }
    assert tau == {"same": pytest.approx(1), "opposite": pytest.approx(-1)}
    assert not any(verdict.metric for verdict in result.verdicts)


def test_one_sheet_of_votes_with_two_people():
    pairs = VOTES.query("rater == 'ann'").drop(columns="rater")
    winner = pairs.pop("winner")
    result = validated(pairs.assign(human_1=winner, human_2=winner, gpt=winner))
    accuracy = pooled(result, "accuracy")
    assert (accuracy["gpt"], accuracy["one rater"]) == ((1, 48), (1, 96))


def test_a_sheets_own_judges_stand_beside_another_tables():
    sheet = [{"story_id": s.id, "human": g, "gpt": g} for s in STORIES for g in [grade_of(s.text)]]
    other = ratings(STORIES, criteria=["overall"]).assign(rater="other").drop_duplicates()
    assert {verdict.judge for verdict in validated(sheet, other).verdicts} == {"gpt", "other"}


def test_ids_that_repeat_across_systems_keep_their_own_texts():
    rows = [
        {"id": s.prompt_id, "system": s.system, "text": s.text, "score": 7 - 2 * grade_of(s.text)}
        for s in STORIES
    ]
    assert pooled(validated(rows, model=reader(), stories=None), "kappa")["reader"] == (1, 48)
