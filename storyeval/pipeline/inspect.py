"""`inspect`: how a file was understood, and what in it would spoil a comparison."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from storyeval.core import LabelTable, Note, Result, counted
from storyeval.core.formatting import truncate
from storyeval.corpus import Corpus
from storyeval.corpus.ids import RepeatedIdError
from storyeval.formats.sheet import WrongColumnsError
from storyeval.formats.workbooks import split_sheet_name
from storyeval.labels.reader import load_labels
from storyeval.pipeline.confounds import Case, Confound, find_confounds
from storyeval.text.words import count_words

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

_ROWS_SHOWN = 3
_LONGEST_CELL = 60
_WARNING = "Warning: "


@dataclass(frozen=True)
class Inspection(Result):
    kind: str
    summary: str
    notes: tuple[Note, ...]
    systems: tuple[Row, ...] = field(repr=False)
    first_rows: tuple[Row, ...] = field(repr=False)
    warnings: tuple[Confound, ...] = field(repr=False)

    def to_dict(self) -> Row:
        """What is wrong with the file is the result, so it is in `warnings`, not `failures`."""
        warnings = [
            {"kind": each.kind, "message": each.message, "cases": list(map(_case, each.cases))}
            for each in self.warnings
        ]
        return vars(self) | {"warnings": warnings, "failures": [], "pending": 0}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.systems))


def inspect(
    read_stories: Callable[[], Corpus], paths: Sequence[str], columns: Mapping[str, str]
) -> Inspection:
    """One table may hold stories or labels; it holds stories if its texts are more than names."""
    try:
        corpus = read_stories()
    except (WrongColumnsError, RepeatedIdError) as error:
        table = _as_labels(paths, columns)
        # Ratings that carry their stories' texts repeat an id for each rater.
        if table and (isinstance(error, WrongColumnsError) or "rater" in table.frame):
            return _of_labels(table)
        raise
    are_names = not any(story.path or " " in story.text.strip() for story in corpus)
    table = _as_labels(paths, columns) if are_names else None
    return _of_labels(table) if table else _of_stories(corpus)


def _as_labels(paths: Sequence[str], columns: Mapping[str, str]) -> LabelTable | None:
    if len(paths) > 1 or not split_sheet_name(Path(paths[0]))[0].is_file():
        return None
    try:
        return load_labels(paths[0], columns=columns)
    except WrongColumnsError:
        return None


def _of_stories(corpus: Corpus) -> Inspection:
    words, prompts, references = defaultdict(list), defaultdict(set), Counter[str]()
    for story in corpus:
        words[story.system].append(count_words(story.prose))
        prompts[story.system].add(story.prompt_id)
        references[story.system] += story.reference is not None
    systems = tuple(
        {"system": system, "stories": len(own), "prompts": len(prompts[system] - {None})}
        | {"references": references[system], "fewest_words": min(own)}
        | {"median_words": round(median(own)), "most_words": max(own)}
        for system, own in words.items()
    )
    rows = tuple(
        {"id": story.id, "system": story.system, "prompt": _short(story.prompt or story.prompt_id)}
        | {"text": _short(story.prose)}
        for story in corpus[:_ROWS_SHOWN]
    )
    warnings = (*_doubts(corpus.notes), *find_confounds(corpus))
    return Inspection("stories", corpus.describe(), corpus.notes, systems, rows, warnings)


def _of_labels(table: LabelTable) -> Inspection:
    frame = table.frame
    names = Counter(
        name for column in ("system", "left", "right") if column in frame for name in frame[column]
    )
    parts = [counted(len(frame), table.kind[:-1] if table.kind != "rankings" else "rank")]
    nouns = {
        "rater": ("rater", None),
        "prompt_id": ("prompt", None),
        "criterion": ("criterion", "criteria"),
    }
    parts += [
        counted(frame[column].nunique(), *noun) for column, noun in nouns.items() if column in frame
    ]
    if table.kind == "ratings":
        parts.append(f"scores from {frame['score'].min():g} to {frame['score'].max():g}")
    elif table.kind == "votes":
        parts += [
            f"{side} {share:.0%}"
            for side, share in frame["winner"].value_counts(normalize=True).items()
        ]
    systems = tuple({"system": name, "rows": count} for name, count in names.items())
    first = frame.head(_ROWS_SHOWN).astype(object).fillna("").to_dict("records")
    rows = tuple({name: _short(cell) for name, cell in row.items()} for row in first)
    warnings = (*_doubts(table.notes), *_label_spoilers(table))
    return Inspection(table.kind, ", ".join(parts), table.notes, systems, rows, warnings)


def _doubts(notes: Sequence[Note]) -> Iterator[Confound]:
    """The readers' own warnings, so that `--strict` and the last line count them."""
    doubts = [note.removeprefix(_WARNING) for note in notes if note.is_warning]
    if doubts:
        cases = tuple(Case(str(number), each) for number, each in enumerate(doubts, start=1))
        yield Confound("reading", "The file may not have been read as it was meant.", cases)


def _label_spoilers(table: LabelTable) -> Iterator[Confound]:
    frame = table.frame
    if table.failures:
        blanks = tuple(Case(each.id, each.reason) for each in table.failures)
        yield Confound("blank", "A blank label is a failure, and is left out.", blanks)
    if "rater" in frame and (repeats := frame[frame.astype(str).duplicated()]).size:
        described = (", ".join(map(_short, row)) for row in repeats.itertuples(index=False))
        cases = tuple(
            Case(rater, row) for rater, row in zip(repeats["rater"], described, strict=True)
        )
        yield Confound("duplicate", "A repeated row counts twice.", cases)


def _short(cell: object) -> str:
    return truncate(str("" if cell is None else cell), _LONGEST_CELL - 1)


def _case(case: Case) -> Row:
    located = {"start": case.span.start, "end": case.span.end} if case.span else {}
    return {"id": case.id, "quote" if case.span else "detail": case.detail, **located}
