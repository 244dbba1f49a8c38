"""A run's figures as tables for a paper or a spreadsheet."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from storyeval.core import choose
from storyeval.reports.leaderboards import broadest_criterion, measure_of, raters, raw_boards
from storyeval.reports.validation import agreement_rows
from storyeval.runs.folder import Document, StoredRun

_HEADLINE_METRICS = ("words", "repeated_share", "mattr", "bertscore", "rougeL", "inter_repetition")
_MOST_COLUMNS = 5
_RANKERS = {"rank_human": "people", "rank": "judge"}


@dataclass(frozen=True, slots=True)
class Cell:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int | None = None


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    cells: Mapping[str, Cell]
    better: str | None = None
    meaning: str = ""
    """For the caption, where the name does not say enough."""

    def cell(self, row: str) -> Cell:
        return self.cells.get(row, Cell())


@dataclass(frozen=True, slots=True)
class Table:
    heading: str
    rows: Mapping[str, int | None]
    """Each row's name, and its number of stories where that applies."""
    columns: Sequence[Column]
    caption: str


def systems_table(run: StoredRun, names: Sequence[str] = (), *, every: bool = False) -> Table:
    """A row a system, best first: the columns named, or `every` one, or a few that fit a page."""
    known = {column.name: column for column in _columns(run)}
    if not names:
        metrics = [each["name"] for each in run.documents.get("score", {}).get("metrics", ())]
        usual = (*_RANKERS.values(), "contradictions", *_HEADLINE_METRICS, *metrics)
        few = [name for name in dict.fromkeys(usual) if name in known][:_MOST_COLUMNS]
        names = list(known) if every else few
    columns = [choose(name, known, "column") for name in dict.fromkeys(names)]
    sizes = Counter(story["system"] for story in run.stories)
    ranked = [name for key in _RANKERS.values() if key in known for name in known[key].cells]
    rows = {system: sizes.get(system) for system in dict.fromkeys([*ranked, *sizes])}
    caption = (
        "Brackets hold 95% intervals. n counts a system's stories; a figure that rests on "
        "another number of stories or labels gives its own."
    )
    meanings = [f"{column.name}: {column.meaning}." for column in columns if column.meaning]
    return Table("system", rows, columns, " ".join([caption, *meanings]))


def all_tables(run: StoredRun) -> dict[str, Table]:
    """By file name. Between them they hold every column of `systems_table`."""
    names = [column.name for column in _columns(run)]
    groups = {
        f"ranking-{who}": [name for name in names if name.partition(":")[0] == who]
        for who in _RANKERS.values()
    }
    groups["metrics"] = [name for name in names if name.partition(":")[0] not in _RANKERS.values()]
    tables = {"systems": systems_table(run)}
    tables |= {title: systems_table(run, own) for title, own in groups.items() if own}
    if "validate" in run.documents:
        tables["agreement"] = _agreement(run.documents["validate"])
    return tables


def _columns(run: StoredRun) -> Iterator[Column]:
    for stage, rater in raters(run).items():
        if stage in run.documents:
            yield from _strengths(run.documents[stage], _RANKERS[stage], rater)
    if rates := run.documents.get("check", {}).get("systems"):
        keys = ("findings_per_10k", "findings_per_10k_low", "findings_per_10k_high", "stories")
        cells = {row["system"]: Cell(*(row[key] for key in keys)) for row in rates}
        yield Column("contradictions", cells, "lower", "findings per 10,000 words")
    score = run.documents.get("score", {})
    for metric in score.get("metrics", ()):
        name = metric["name"]
        cells = {
            row["system"]: _cell(row[name], row["intervals"][name]) for row in score["systems"]
        }
        if any(cell.value is not None for cell in cells.values()):
            yield Column(name, cells, metric["better"])


def _strengths(document: Document, who: str, rater: str) -> Iterator[Column]:
    broadest = broadest_criterion(document)
    for board in sorted(raw_boards(document), key=lambda each: each["criterion"] != broadest):
        is_main = board["criterion"] == broadest
        # Groups that never met share no scale, so each has a column of its own.
        group = f" (group {board['group']})" if board["group"] else ""
        name = who if is_main and not group else f"{who}:{board['criterion']}{group}"
        cells = {row["system"]: _cell(row["strength"], row) for row in board["systems"]}
        meaning = f"{measure_of(board)} ({board['criterion']}; {rater[0].lower()}{rater[1:]})"
        yield Column(name, cells, "higher", meaning if is_main else "")


def _cell(value: float | None, bounds: Document) -> Cell:
    return Cell(value, bounds["low"], bounds["high"], bounds["n"])


def _agreement(document: Document) -> Table:
    names, _, rows = agreement_rows(document)
    columns = [
        Column(
            name, {who: _cell(row[name]["value"], row[name]) for who, _, row in rows if name in row}
        )
        for name in names
    ]
    caption = "Agreement with people, over all criteria. Brackets hold 95% intervals."
    return Table("rater", dict.fromkeys(who for who, _, _ in rows), columns, caption)
