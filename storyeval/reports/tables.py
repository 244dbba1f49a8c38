"""A run's figures as tables for a paper or a spreadsheet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from storyeval.core import choose
from storyeval.reports.authorship import task_name
from storyeval.reports.comparison import tokens_of
from storyeval.reports.continuity import known_share
from storyeval.reports.ranking import METHODS, broadest_criterion, judge_means, raters, raw_boards
from storyeval.reports.table import Cell, Column, Table
from storyeval.reports.validation import TITLES, agreement_table
from storyeval.runs.folder import Document, StoredRun

_RANKERS = {"rank_human": "people", "rank": "judge"}
_HEADLINES = (
    *("contradictions", "cost", "tokens"),
    *("words", "repeated_share", "mattr", "bertscore", "rougeL", "inter_repetition"),
)
_MEANS = {"pairwise": "share of pairs won", "editor": "criticisms per 10,000 words"}
_MAX_COLUMNS = 5
_BRACKETS = "Brackets hold 95% intervals."
_OWN_N = "a figure that rests on another number gives its own."


def main_table(run: StoredRun, names: Sequence[str] = (), *, every: bool = False) -> Table:
    """A row a system, best first: the columns named, or `every` one, or a few that fit a page."""
    whole = _whole_table(run)
    if every and not names:
        return whole
    known = {column.name: column for column in whole.columns}
    aliases = {column.alias: column.name for column in whole.columns}
    chosen = dict.fromkeys(aliases.get(name, name) for name in names) or _usual(list(known))
    return replace(whole, columns=[choose(name, known, "column") for name in chosen])


def all_tables(run: StoredRun) -> dict[str, Table]:
    """By file name. Between them they hold every column of `main_table`."""
    whole = _whole_table(run)
    groups: dict[str, list[Column]] = {}
    for column in whole.columns:
        who = column.name.partition(":")[0]
        title = f"ranking-{who}" if who in _RANKERS.values() else "metrics"
        groups.setdefault(title, []).append(column)
    tables = {"systems": main_table(run)}
    tables |= {title: replace(whole, columns=own) for title, own in groups.items()}
    validate = run.documents.get("validate") or run.documents.get("gym", {}).get("validation")
    return tables | ({"agreement": _agreement(validate)} if validate else {})


def _usual(names: Sequence[str]) -> list[str]:
    """One criterion is a detail only where `judge` or `people` speaks for them all."""
    details = [name for name in names if ":" in name and name.partition(":")[0] in names]
    quality = [name for name in names if name.partition(":")[0] in _RANKERS.values()]
    ranked = [*quality, *(name for name in _HEADLINES if name in names), *names]
    return [name for name in dict.fromkeys(ranked) if name not in details][:_MAX_COLUMNS]


def _whole_table(run: StoredRun) -> Table:
    if "gym" in run.documents:
        return _storytellers(run.documents["gym"])
    if "authorship" in run.documents:
        return _authorship_methods(run.documents["authorship"])
    strengths = [
        column
        for stage, rater in raters(run).items()
        if stage in run.documents
        for column in _strengths(run.documents[stage], _RANKERS[stage], rater)
    ]
    sizes = Counter(story["system"] for story in run.stories)
    ranked = [system for column in strengths for system in column.cells]
    rows = {system: sizes.get(system) for system in dict.fromkeys([*ranked, *sizes])}
    caption = f"{_BRACKETS} n counts a system's stories; {_OWN_N}"
    columns = [*strengths, *_means(run), *_measures(run)]
    filled = [c for c in columns if any(cell.value is not None for cell in c.cells.values())]
    return Table("system", rows, filled, caption)


def _strengths(document: Document, who: str, rater: str) -> Iterator[Column]:
    for board in raw_boards(document):
        criterion, method = board["criterion"], METHODS[board["method"]]
        is_main = criterion == broadest_criterion(document)
        # Groups that never met share no scale, so each has a column of its own.
        group = f" (group {board['group']})" if board["group"] else ""
        name = who if is_main and not group else f"{who}:{criterion}{group}"
        cells = {row["system"]: Cell.of(row, "strength") for row in board["systems"]}
        scope = f", on {criterion}" if name == who else ""
        meaning = f"{method.measure} from the {method.label}s of {rater}{scope}"
        yield Column(name, cells, "higher", meaning, f"{who}:{criterion}{group}")


def _means(run: StoredRun) -> Iterator[Column]:
    for criterion, rows in judge_means(run).items():
        cells = {system: Cell(row["mean"], n=row["n"]) for system, row in rows.items()}
        meaning = _MEANS.get(run.documents["judge"]["rubric"]["kind"], "mean rating")
        yield Column(f"judge:{criterion}", cells, None, f"{meaning}, by {raters(run)['rank']}")


def _measures(run: StoredRun) -> Iterator[Column]:
    if rates := run.documents.get("check", {}).get("systems"):
        keys = ("findings_per_10k", "findings_per_10k_low", "findings_per_10k_high", "stories")
        cells = {row["system"]: Cell(*(row[key] for key in keys)) for row in rates}
        meaning = f"the check's findings per 10,000 words{known_share(run.documents['check'])}"
        yield Column("contradictions", cells, "lower", meaning)
    if spent := run.documents.get("compare", {}).get("systems"):
        meaning = "the mean for a finished story"
        if any(row["estimated"] for row in spent):
            meaning += ", with tokens estimated from the text"
        for name in ("cost", "tokens", "calls"):
            means = ((row, tokens_of(row) if name == "tokens" else row[name]) for row in spent)
            cells = {row["system"]: Cell(mean, n=row["complete"]) for row, mean in means}
            yield Column(name, cells, "lower", meaning)
    score = run.documents.get("score", {})
    for metric in score.get("metrics", ()):
        name = metric["name"]
        rows = {r["system"]: r["intervals"][name] | {"mean": r[name]} for r in score["systems"]}
        cells = {system: Cell.of(row, "mean") for system, row in rows.items()}
        yield Column(name, cells, metric["better"])


def _storytellers(gym: Document) -> Table:
    models = {row["system"]: row for row in gym["models"]}
    columns = [
        Column(name, cells, "higher")
        for name in (*gym["composites"], *gym["dimensions"])
        if (
            cells := {
                system: Cell.of(row["scores"][name], "mean")
                for system, row in models.items()
                if row["scores"].get(name)
            }
        )
    ]
    caption = f"Mean ratings from 1 to 5. {_BRACKETS} n counts a system's episodes; {_OWN_N}"
    return Table(
        "system", {name: row["episodes"] for name, row in models.items()}, columns, caption
    )


def _authorship_methods(authorship: Document) -> Table:
    columns = [
        Column(
            task_name(task),
            {
                m["method"]: Cell(m["macro_f1"], m["low"], m["high"], task["n"])
                for m in task["methods"]
            }
            | {"chance": Cell(task["chance"])},
            "higher",
        )
        for task in authorship["tasks"]
        if task["methods"]
    ]
    rows = dict.fromkeys(method for column in columns for method in column.cells)
    caption = (
        f"Macro-F1 on prompts that were not trained on. {_BRACKETS} n counts the cases tested."
    )
    return Table("method", rows, columns, caption)


def _agreement(validate: Document) -> Table:
    table = agreement_table(validate)

    def cell(row: Document) -> Cell:
        # A mean over criteria counts criteria, which would pass for the size of the sample.
        is_mean = table.is_across_criteria and row["criterion"] == "mean"
        return replace(Cell.of(row, "value"), n=None if is_mean else row["n"])

    columns = [
        Column(TITLES[key], {r.name: cell(r.cells[key]) for r in table.raters if key in r.cells})
        for key in table.columns
    ]
    scope = ", over all criteria" if table.is_across_criteria else ""
    caption = f"Agreement with people{scope}. {_BRACKETS}"
    if table.metrics_left_out:
        caption += " Only the most telling metrics are shown."
    return Table("rater", dict.fromkeys(rater.name for rater in table.raters), columns, caption)
