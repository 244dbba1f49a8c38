"""Published figures, from the command line and the public files as they are."""

from statistics import fmean

import pandas as pd
import pytest

QUICK = ("--json", "--resamples", 0)


def values(rows, *keys):
    return {tuple(row[key] for key in keys): row["value"] for row in rows}


def results(rows):
    return values(rows, "judge", "criterion", "level", "method")


def validate(cli, folder, judge, *options):
    return cli(
        "validate", "--human", folder / "human_ratings.csv", "--judge", folder / judge, *options
    )


def test_hanna_metrics_give_every_published_cell(cli, data):
    hanna = data / "hanna"
    outcome = validate(cli, hanna, "metric_scores.csv", "--exclude-system", "Human", *QUICK)
    ours = results(outcome.json["results"])
    assert outcome.status == 0
    assert ours["BLEU", "relevance", "within_prompt", "kendall"] == pytest.approx(
        0.13922033417177257
    )
    assert ours["BLEU", "relevance", "pooled", "kendall"] == pytest.approx(0.07377866242119939)
    assert ours["BLEU", "relevance", "system", "pearson"] == pytest.approx(0.79887722389039)
    cells = {}
    for path in (hanna / "published").glob("*.csv"):
        for (metric, column), value in pd.read_csv(path, index_col=0).stack().items():
            criterion, level, method = column.lower().split("_")
            level = "within_prompt" if level == "story" else level
            # There, rounding error broke an exact tie between two systems.
            if (criterion, level) != ("complexity", "system") or method == "pearson":
                cells[metric.rpartition(" ")[0], criterion, level, method] = value
    assert len(cells) == 72 * 34
    assert {key: abs(ours[key]) for key in cells} == pytest.approx(cells, abs=1e-6)


def test_hanna_judges_averaged_over_the_criteria(cli, data):
    document = validate(
        cli, data / "hanna", "llm_ratings.csv", "--exclude-system", "Human", *QUICK
    ).json
    means = results(document["across_criteria"])
    for judge, pooled, system in (("Beluga-13B", 0.246, 0.699), ("ChatGPT", 0.178, 0.462)):
        assert means[judge, "mean", "pooled", "kendall"] == pytest.approx(pooled, abs=5e-4)
        assert means[judge, "mean", "system", "kendall"] == pytest.approx(system, abs=0.01)


def test_hanna_reliability_and_failed_replies(cli, data):
    outcome = validate(cli, data / "hanna", "llm_ratings.csv", *QUICK)
    reliability = values(outcome.json["reliability"], "criterion", "method")
    assert reliability["relevance", "icc1"] == pytest.approx(0.1376, abs=5e-5)
    assert reliability["complexity", "icc1"] == pytest.approx(0.2780, abs=5e-5)
    assert (outcome.status, len(outcome.json["failures"])) == (3, 346)


def test_hanna_calibrated(cli, data):
    hanna = data / "hanna"
    tables = ("--judge", hanna / "llm_ratings.csv", "--judge", hanna / "metric_scores.csv")
    outcome = cli(
        "calibrate",
        "--human",
        hanna / "human_ratings.csv",
        *tables,
        "--exclude-system",
        "Human",
        *QUICK,
    )
    means = results(outcome.json["across_criteria"])
    assert means["calibrated", "mean", "pooled", "kendall"] >= 0.32
    assert means["Beluga-13B", "mean", "pooled", "kendall"] == pytest.approx(0.246, abs=5e-4)
    assert means["length", "mean", "pooled", "kendall"] == pytest.approx(0.204, abs=5e-4)


def balanced_accuracies(document):
    pooled = results(document["across_criteria"])
    return {
        key[0]: v
        for key, v in pooled.items()
        if key[1:] == ("pooled", "pooled", "balanced_accuracy")
    }


def test_ttcw_judges_and_experts(cli, data):
    document = validate(cli, data / "ttcw", "llm_ratings.csv", *QUICK).json
    published = {
        "claude3-opus": 0.583,
        "gpt4": 0.545,
        "claudev13": 0.530,
        "claudev21": 0.522,
        "claudev2": 0.499,
        "cgpt": 0.488,
    }
    ours = balanced_accuracies(document)
    assert {judge: ours[judge] for judge in published} == pytest.approx(published, abs=5e-4)
    kappas = [row["value"] for row in document["reliability"] if row["method"] == "fleiss_kappa"]
    overall = values(document["reliability_across_criteria"], "criterion", "method")
    assert (len(kappas), fmean(kappas)) == (14, pytest.approx(0.401, abs=5e-4))
    assert overall["pooled", "fleiss_kappa"] == pytest.approx(0.426, abs=5e-4)


def test_ttcw_on_the_stories_whose_texts_are_public(cli, data):
    outcome = validate(
        cli, data / "ttcw", "llm_ratings.csv", "--exclude-system", "NewYorker", *QUICK
    )
    ours = balanced_accuracies(outcome.json)
    assert (ours["gpt4"], ours["claude3-opus"]) == pytest.approx((0.584, 0.574), abs=5e-4)


def column(outcome, name, systems):
    rows = {row["system"]: row[name] for row in outcome.json["boards"][0]["systems"]}
    return {system: rows[system] for system in systems}


def test_llmfao_strengths(cli, data):
    known = {
        "GPT 4": 0.9909,
        "Platypus-2 Instruct (70B)": 0.6473,
        "command": 0.6342,
        "Dolly v2 (3B)": -0.8885,
    }
    outcome = cli("rank", data / "llmfao" / "crowd-comparisons.csv", "--json")
    assert column(outcome, "strength", known) == pytest.approx(known, abs=1e-4)
    rows = outcome.json["boards"][0]["systems"]
    assert all(row["low"] < row["strength"] < row["high"] for row in rows)
    assert all(row["rank_low"] <= row["rank"] <= row["rank_high"] for row in rows)


def test_confederacy_totals(cli, data):
    known = {"chatgpt-gpt4": 80.2, "claude12": 74.4, "human": 70.1, "bing": 69.5, "alpaca": 32.1}
    outcome = cli("rank", data / "confederacy" / "human_ratings.csv", "--total", "--json")
    assert column(outcome, "mean", known) == pytest.approx(known)
    assert set(column(outcome, "low", known).values()) == {None}


def test_lamp_mean_ranks(cli, data):
    known = {"Human-edited": 1.501, "AI-edited": 1.990, "AI-generated": 2.509}
    outcome = cli("rank", data / "lamp" / "rankings.csv", "--json")
    assert column(outcome, "mean_rank", known) == pytest.approx(known, abs=5e-4)
    shown = cli("rank", data / "lamp" / "rankings.csv").out
    assert shown.startswith("overall: Human-edited ranks first, and is clearly ahead")
