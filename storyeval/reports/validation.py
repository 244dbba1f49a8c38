"""The part of a report that comes from `validate`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from storyeval.core.formatting import RELIABILITY_NAMES
from storyeval.reports.agreement import TITLES, AgreementTable, agreement_table
from storyeval.reports.plots import Estimate, interval_plot
from storyeval.runs.folder import Document

_MOST_DISAGREEMENTS = 10


def validation_view(validate: Document) -> Document:
    table, verdicts = agreement_table(validate), _by_judge(validate)
    judges = [rater.name for rater in table.raters if rater.kind == "judge"]
    disagreements = [each for each in validate["disagreements"] if each["judge"] in judges]
    disagreements.sort(key=lambda each: -abs(each["human"] - each["judge_value"]))
    people: dict[str, Document] = defaultdict(dict)
    for row in validate["reliability"]:
        if row["value"] is not None:
            people[row["criterion"]][row["method"]] = row
    measured = {method for row in people.values() for method in row}
    return validate | {
        "judges": judges,
        "table": table,
        "titles": TITLES,
        "plot": _plot(table) if table.columns else None,
        "verdicts": [
            (rater, _reach(verdicts[rater.name]), verdicts[rater.name])
            for rater in table.raters
            if rater.kind != "baseline"
        ],
        "biases": [b for b in validate["biases"] if b["clear"] and b["judge"] in judges],
        "people": dict(people),
        "reliability_names": {
            key: name for key, name in RELIABILITY_NAMES.items() if key in measured
        },
        "worst": disagreements[:_MOST_DISAGREEMENTS],
    }


def _by_judge(validate: Document) -> dict[str, list[Document]]:
    verdicts = defaultdict(list)
    for verdict in validate["verdicts"]:
        verdicts[verdict["judge"]].append(verdict)
    return verdicts


def _reach(verdicts: Sequence[Document]) -> str:
    counts = Counter(each["headline"] for each in verdicts).most_common()
    said = "; ".join(f"{headline} on {count}" for headline, count in counts)
    return f"{said} of {len(verdicts)} criteria" if len(verdicts) > 1 else str(counts[0][0])


def _plot(table: AgreementTable) -> str:
    lead = table.columns[0]
    estimates = [
        Estimate(rater.name, cell["value"], cell["low"], cell["high"])
        for rater in table.raters
        if (cell := rater.cells.get(lead))
    ]
    chance = {"kendall": 0, "kappa": 0, "balanced_accuracy": 0.5}.get(lead[1])
    title = f"Agreement with people: {TITLES[lead]}"
    return interval_plot(estimates, title, width=3.4, row_height=0.34, baseline=chance)
