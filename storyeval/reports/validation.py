"""The parts of a report that come from `validate`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from storyeval.core.wording import RELIABILITY_NAMES
from storyeval.reports.plots import Estimate, interval_plot
from storyeval.runs.folder import Document

Row = tuple[str, str, dict[str, Document]]
"""A rater, its kind, and its figures by column."""

_NOT_SHOWN_GOOD = ("no_better_than_length", "no_better_than_chance", "too_few_labels")
_MOST_METRICS = 8
_MOST_DISAGREEMENTS = 10
_COLUMNS = {
    ("pooled", "kendall"): "Kendall, pooled",
    ("within_prompt", "kendall"): "Kendall, within prompt",
    ("system", "kendall"): "Kendall, by system",
    ("pooled", "accuracy"): "Accuracy",
    ("pooled", "balanced_accuracy"): "Balanced accuracy",
    ("pooled", "kappa"): "Kappa",
}


def judge_sentences(document: Document) -> Iterator[str]:
    """How far each judge can be trusted, in a sentence. Metrics are not judges."""
    by_judge: dict[str, list[Document]] = {}
    for verdict in document["verdicts"]:
        if not verdict["metric"]:
            by_judge.setdefault(verdict["judge"], []).append(verdict)
    for judge, verdicts in by_judge.items():
        yield f"Checked against people, {judge} {_reach(verdicts)}."


def _reach(verdicts: Sequence[Document]) -> str:
    total, counts = len(verdicts), Counter(each["verdict"] for each in verdicts)
    if len(counts) == 1:
        return str(verdicts[0]["headline"]) + (f" on all {total} criteria" if total > 1 else "")
    has_length = all(any(e["against"] == "length" for e in each["evidence"]) for each in verdicts)
    passed = total - sum(counts[verdict] for verdict in _NOT_SHOWN_GOOD)
    baselines = "both chance and story length" if has_length else "chance"
    if not passed:
        return f"does not clearly beat {baselines} on any of {total} criteria"
    reach = f"clearly beats {baselines} on {passed} of {total} criteria"
    if replaces := counts["can_replace_rater"]:
        reach += f", and can replace a rater on {replaces}"
    return reach


def agreement_rows(document: Document) -> tuple[list[str], str, list[Row]]:
    """The columns, the one that leads, and the judges' rows, then baselines, then metrics."""
    cells = _cells(document)
    columns = [name for name in _COLUMNS.values() if any(name in row for row in cells.values())]
    # The first figure that every rater has, so that the plot compares like with like.
    lead = max(columns, key=lambda name: sum(name in row for row in cells.values()), default="")
    verdicts = document["verdicts"]
    judges = list(dict.fromkeys(each["judge"] for each in verdicts if not each["metric"]))
    metrics = {each["judge"] for each in verdicts if each["metric"]}
    measured = [name for name in cells if name in metrics and lead in cells[name]]
    best = sorted(measured, key=lambda name: -abs(cells[name][lead]["value"]))[:_MOST_METRICS]
    baselines = [name for name in cells if name not in judges and name not in metrics]
    kinds = (("judge", judges), ("baseline", baselines), ("metric", best))
    rows = [(name, kind, cells[name]) for kind, names in kinds for name in names if name in cells]
    return columns, lead, rows


def validation_view(document: Document) -> Document:
    columns, lead, rows = agreement_rows(document)
    verdicts = document["verdicts"]
    judges = {each["judge"] for each in verdicts if not each["metric"]}
    metrics = {each["judge"] for each in verdicts if each["metric"]}
    best = {name for name, kind, _ in rows if kind == "metric"}
    estimates = [
        Estimate(name, row[lead]["value"], row[lead]["low"], row[lead]["high"])
        for name, _, row in rows
        if lead in row
    ]
    title = f"Agreement with people: {lead}"
    disagreements = [each for each in document["disagreements"] if each["judge"] in judges]
    disagreements.sort(key=lambda each: -abs(each["human"] - each["judge_value"]))
    return document | {
        "judge_summary": list(judge_sentences(document)),
        "has_metrics": bool(metrics),
        "columns": columns,
        "rows": rows,
        "lead": lead,
        "plot": interval_plot(estimates, title, width=4.2) if estimates else None,
        "metrics_left_out": len(metrics) - len(best),
        "judge_verdicts": [each for each in verdicts if each["judge"] in judges],
        "metric_verdicts": [each for each in verdicts if each["judge"] in best],
        "clear_biases": [b for b in document["biases"] if b["clear"] and b["judge"] in judges],
        "people": _people(document["reliability"]),
        "reliability_names": RELIABILITY_NAMES,
        "worst": disagreements[:_MOST_DISAGREEMENTS],
    }


def _cells(document: Document) -> dict[str, dict[str, Document]]:
    """Each rater's figures over all criteria, or on the only one."""
    overall = [row for row in document["across_criteria"] if "judge" in row]
    cells: dict[str, dict[str, Document]] = {}
    for row in overall or [*document["results"], *document["baselines"]]:
        if (column := _COLUMNS.get((row["level"], row["method"]))) and row["value"] is not None:
            cells.setdefault(row["judge"], {})[column] = row
    return cells


def _people(reliability: Sequence[Document]) -> dict[str, dict[str, Document]]:
    rows: dict[str, dict[str, Document]] = {}
    for row in reliability:
        if row["value"] is not None:
            rows.setdefault(row["criterion"], {})[row["method"]] = row
    return rows
