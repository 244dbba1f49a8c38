"""The part of a report that comes from `validate`.

Which of `validate`'s figures stand in its one table, in the report and in the terminal.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storyeval.core.formatting import RELIABILITY_NAMES
from storyeval.reports.plots import PlotPoint, interval_plot
from storyeval.runs.folder import Document

Figure = tuple[str, str]
"""A level and a method."""

TAU, BALANCED, _KAPPA = (("pooled", each) for each in ("kendall", "balanced_accuracy", "kappa"))
TITLES: dict[Figure, str] = {
    TAU: "Kendall, pooled",
    ("pooled", "accuracy"): "Accuracy",
    BALANCED: "Balanced accuracy",
    _KAPPA: "Kappa",
    ("within_prompt", "kendall"): "Kendall, within prompt",
    ("system", "kendall"): "Kendall, by system",
}
_MAX_METRICS = 8


@dataclass(frozen=True, slots=True)
class Rater:
    name: str
    kind: str
    """`judge`, `metric` or `baseline`."""
    cells: Mapping[Figure, Document]


@dataclass(frozen=True, slots=True)
class AgreementTable:
    columns: Sequence[Figure]
    """The first is the one that the raters are ordered by. Empty if nothing could be measured."""
    raters: Sequence[Rater]
    """Every judge, best first, then the best metrics, then the baselines."""
    metrics_left_out: int
    is_across_criteria: bool


def agreement_table(validate: Document) -> AgreementTable:
    across = validate["across_criteria"]
    cells: dict[str, dict[Figure, Document]] = {}
    # A figure pooled over criteria comes after its mean, and so takes its place.
    for row in across or [*validate["results"], *validate["baselines"]]:
        if (figure := (row["level"], row["method"])) in TITLES and row["value"] is not None:
            cells.setdefault(row["judge"], {})[figure] = row
    kinds = {v["judge"]: "metric" if v["metric"] else "judge" for v in validate["verdicts"]}
    tested = [Rater(name, kind, cells.get(name, {})) for name, kind in kinds.items()]
    baselines = [Rater(name, "baseline", own) for name, own in cells.items() if name not in kinds]
    columns = _columns(tested, baselines)
    tested.sort(key=lambda rater: -_merit(rater, columns[0]) if columns else 0)
    judges, metrics = ([r for r in tested if r.kind == kind] for kind in ("judge", "metric"))
    shown = [*judges, *metrics[:_MAX_METRICS], *baselines]
    return AgreementTable(columns, shown, len(metrics[_MAX_METRICS:]), bool(across))


def _columns(tested: Sequence[Rater], baselines: Sequence[Rater]) -> list[Figure]:
    """The figure that most raters have leads, so that like is compared with like."""
    used = [each for each in TITLES if any(each in r.cells for r in (*tested, *baselines))]
    # Only yes-or-no labels have both, and balanced accuracy is what is published for those.
    preferred = [BALANCED, *used] if {TAU, BALANCED} <= set(used) else used
    lead = max(preferred, key=lambda each: sum(each in r.cells for r in tested), default=None)
    return sorted(used, key=lambda each: each != lead)


def _merit(rater: Rater, lead: Figure) -> float:
    """A metric may run the other way or tie often, so it goes by the size of its tau or kappa."""
    figures = [TAU, _KAPPA, lead] if rater.kind == "metric" else [lead]
    values: list[float] = [rater.cells[each]["value"] for each in figures if each in rater.cells]
    if not values:
        return float("-inf")
    return abs(values[0]) if rater.kind == "metric" else values[0]


_MAX_DISAGREEMENTS = 10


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
        "worst": disagreements[:_MAX_DISAGREEMENTS],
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
        PlotPoint(rater.name, cell["value"], cell["low"], cell["high"])
        for rater in table.raters
        if (cell := rater.cells.get(lead))
    ]
    chance = {"kendall": 0, "kappa": 0, "balanced_accuracy": 0.5}.get(lead[1])
    title = f"Agreement with people: {TITLES[lead]}"
    return interval_plot(estimates, title, width=3.4, row_height=0.34, baseline=chance)
