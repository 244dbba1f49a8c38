"""The parts of a report that come from `validate`."""

from collections.abc import Sequence

from storyeval.reports.plots import Estimate, interval_plot
from storyeval.runs.folder import Document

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
_RELIABILITY = {
    "krippendorff_alpha": "Krippendorff's alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "icc1": "ICC(1,1)",
}


def validation_view(document: Document) -> Document:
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
    estimates = [
        Estimate(name, row[lead]["value"], row[lead]["low"], row[lead]["high"])
        for name, _, row in rows
        if lead in row
    ]
    disagreements = [each for each in document["disagreements"] if each["judge"] in judges]
    disagreements.sort(key=lambda each: -abs(each["human"] - each["judge_value"]))
    return document | {
        "columns": columns,
        "rows": rows,
        "lead": lead,
        "plot": interval_plot(estimates, lead, width=4.2) if estimates else None,
        "metrics_left_out": len(metrics) - len(best),
        "judge_verdicts": [each for each in verdicts if each["judge"] in judges],
        "metric_verdicts": [each for each in verdicts if each["judge"] in best],
        "clear_biases": [b for b in document["biases"] if b["clear"] and b["judge"] in judges],
        "people": _people(document["reliability"]),
        "reliability_names": _RELIABILITY,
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
