"""The table and the answer for each kind of run."""

import csv
import io

import pytest

import storyeval
from storyeval.reports.numbers import decimals
from storyeval.reports.table_formats import FORMATS
from storyeval.reports.tables import all_tables, main_table
from storyeval.reports.validation import agreement_table
from storyeval.runs.folder import StoredRun
from tests.support.judging import judging_by
from tests.support.scripted import Scripted


def lines_of(table):
    return FORMATS["markdown"].write(table, "").splitlines()


def test_a_lone_systems_ratings_are_the_answer(tmp_path, cli):
    rows = [{"system": "mine", "prompt_id": f"p{n}", "text": f"Tale {n}."} for n in range(3)]
    skipped = ["score", "check"]
    result = storyeval.run(
        rows, tmp_path, judge=Scripted(judging_by(lambda _: 4)), rubric="hanna", skip=skipped
    )
    assert "mine averages 4 on coherence" in result.summary[0]
    assert "4.00<small>n = 3" in result.report.read_text(encoding="utf-8").replace("\n", "")
    (row,) = csv.DictReader(io.StringIO(cli("report", tmp_path, "--table", "csv").out))
    assert (row["judge:coherence"], row["judge:coherence_n"]) == ("4.0", "3")


def test_an_editors_criticisms_are_counted_and_marked_in_the_text(tmp_path, page):
    said = {"category": "logical_consistency", "quote": "It was so.", "comment": "What was?"}
    rows = [{"id": "tale", "text": "Rain fell all day. It was so. Ann left town."}]
    judge = Scripted(lambda prompt: {"criticisms": [said] * ("logical_consistency" in prompt)})
    options = {"judge": judge, "rubric": "magnet-editor", "skip": ["score", "check"]}
    result = storyeval.run(rows, tmp_path, **options)
    assert result.summary[0].startswith("Criticisms per 10,000 words, by scripted: 1,000 on ")
    page.goto(f"{result.report.as_uri()}#story=tale")
    assert page.inner_text(".text mark.criticism") == "It was so."
    assert page.get_attribute(".text mark.criticism", "title") == "logical_consistency: What was?"


def test_a_gym_run_has_a_row_a_model_and_no_score_for_a_failed_one():
    rated = {"UX": {"mean": 4.25, "low": 3.5, "high": 4.9, "n": 7}}
    models = [
        {"system": "kind", "episodes": 8, "scores": rated},
        {"system": "mute", "episodes": 8, "scores": {}},
    ]
    gym = {"models": models, "composites": ["StoryQ", "UX"], "dimensions": []}
    assert lines_of(main_table(StoredRun({}, [], {"gym": gym})))[:4] == [
        "| System | n | UX ↑ |",
        "| :-- | --: | --: |",
        "| kind | 8 | 4.25 [3.50, 4.90] n=7 |",
        "| mute | 8 | – |",
    ]


def test_an_authorship_run_has_a_row_a_method():
    svm = {"method": "svm", "macro_f1": 0.9, "low": 0.8, "high": 0.95}
    task = {"task": "count", "spliced": True, "n": 40, "chance": 0.2, "methods": [svm]}
    tasks = [task, task | {"task": "detection", "methods": []}]
    table = main_table(StoredRun({}, [], {"authorship": {"tasks": tasks}}))
    assert lines_of(table)[0] == "| Method | count (spliced) ↑ |"
    assert lines_of(table)[2:4] == ["| svm | 0.900 [0.800, 0.950] n=40 |", "| chance | 0.200 |"]


def validation(method, values, criterion="mean"):
    shared = {
        "criterion": criterion,
        "level": "pooled",
        "method": method,
        "low": None,
        "high": None,
    }
    return {
        "across_criteria": [shared | {"judge": j, "value": v, "n": 6} for j, v in values.items()],
        "verdicts": [{"judge": name, "metric": name != "referee"} for name in values],
    }


@pytest.mark.parametrize("method", ["kappa", "kendall"])
def test_a_metric_that_runs_the_other_way_is_among_the_most_telling(method):
    document = validation("accuracy", {"weak": 0.6, "reversed": 0.1, "referee": 0.5})
    sizes = validation(method, {"weak": 0.2, "reversed": -0.7})
    document["across_criteria"] += sizes["across_criteria"]
    raters = agreement_table(document).raters
    assert [each.name for each in raters] == ["referee", "reversed", "weak"]


@pytest.mark.parametrize(("criterion", "shown"), [("mean", "0.300"), ("pooled", "0.300 n=6")])
def test_a_count_of_criteria_is_not_given_as_the_samples_size(criterion, shown):
    run = StoredRun({}, [], {"validate": validation("kendall", {"referee": 0.3}, criterion)})
    assert lines_of(all_tables(run)["agreement"])[2] == f"| referee | {shown} |"


@pytest.mark.parametrize(
    ("values", "places"),
    [([9.733, 16.5], 1), ([3, None], 0), ([-2.3, 0.1], 2), ([0.5], 3), ([0.00012], 5), ([], 0)],
)
def test_a_column_shares_its_decimals(values, places):
    assert decimals(values) == places
