"""Any table, on disk or in memory, as a Sheet."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from storyeval.core import InputError, Note
from storyeval.formats.decoding import (
    LEGACY_ENCODING,
    read_in_parts,
    read_text,
    suffix_of,
    unpacking,
)
from storyeval.formats.delimited import has_header, read_delimited
from storyeval.formats.json_files import read_json, read_json_lines, sheet_of
from storyeval.formats.limits import check_unpacked
from storyeval.formats.sheet import Sheet
from storyeval.formats.workbooks import WORKBOOK_SUFFIXES, read_workbook, split_sheet_name

_LINES_SUFFIXES = (".jsonl", ".ndjson")
_ARROW_SUFFIXES = (".parquet", ".arrow")
TABLE_SUFFIXES = (".csv", ".tsv", ".json", *_LINES_SUFFIXES, *_ARROW_SUFFIXES, *WORKBOOK_SUFFIXES)

PARQUET_ROWS = 2000

_JSON_RECORDS = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_OLD_SUFFIXES = (".xls", ".ods", ".numbers")


def read_table(path: Path, known: Set[str]) -> Sheet:
    """`known` holds the header keys by which the header row and a JSON layout are recognised."""
    whole, *rest = read_table_parts(path, known)
    for part in rest:
        whole.extend(part)
    return whole


def read_table_parts(path: Path, known: Set[str]) -> Iterator[Sheet]:
    """JSON Lines and Parquet come in several sheets, so that no more than one need be held."""
    is_empty = True
    for sheet in _sheets(*split_sheet_name(path), known):
        if len(sheet):
            is_empty = False
            yield sheet
    if is_empty:
        raise InputError(f"{path}: there are no rows in it. Check that it is the right file.")


def _sheets(path: Path, title: str | None, known: Set[str]) -> Iterator[Sheet]:
    suffix, name = suffix_of(path), str(path)
    if suffix in _OLD_SUFFIXES:
        raise InputError(f"{path}: cannot read {suffix} files. Save it as .xlsx or .csv.")
    if suffix in WORKBOOK_SUFFIXES:
        yield read_workbook(path, title, known)
    elif suffix == ".parquet":
        yield from _parquet_sheets(path)
    elif suffix == ".arrow":
        yield from _arrow_sheets(path)
    elif suffix in _LINES_SUFFIXES:
        for text, encoding, line in read_in_parts(path):
            yield _noting(read_json_lines(name, text, line), encoding)
    else:
        text, encoding = read_text(path)
        is_json = suffix == ".json" or _JSON_RECORDS.match(text)
        yield _noting((read_json if is_json else read_delimited)(name, text, known), encoding)


def table_in_text(name: str, text: str, known: Set[str]) -> Sheet | None:
    """The table that a text file plainly holds, whatever its ending says."""
    if _JSON_RECORDS.match(text):
        return _with_rows(read_json(name, text, known))
    return _with_rows(read_delimited(name, text, known)) if has_header(text, known) else None


def _with_rows(sheet: Sheet) -> Sheet:
    if not len(sheet):
        raise InputError(f"There are no rows in {sheet.name}. Give it at least one.")
    return sheet


def _noting(sheet: Sheet, encoding: str) -> Sheet:
    if encoding == LEGACY_ENCODING:
        sheet.notes.insert(
            0,
            Note.info("legacy_encoding", f"{sheet.name}: not UTF-8, so read as {LEGACY_ENCODING}."),
        )
    return sheet


def _parquet_sheets(path: Path) -> Iterator[Sheet]:
    from pyarrow.parquet import ParquetFile

    with unpacking(path, "Parquet") as raw, ParquetFile(raw) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_unpacked(path, sum(group.total_byte_size for group in groups))
        yield from _sheets_of_batches(path, file.schema_arrow, file.iter_batches(PARQUET_ROWS))


def _arrow_sheets(path: Path) -> Iterator[Sheet]:
    """What a Hugging Face dataset's `save_to_disk` writes."""
    from pyarrow.ipc import open_stream

    with unpacking(path, "an Arrow stream") as raw:
        raw.seek(0)
        with open_stream(raw) as stream:
            yield from _sheets_of_batches(path, stream.schema, stream)


def _sheets_of_batches(path: Path, schema: Any, batches: Iterable[Any]) -> Iterator[Sheet]:
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    names = _class_names({k: v.get("names") for k, v in features.items() if isinstance(v, dict)})
    done = 0
    for batch in batches:
        check_unpacked(path, batch.nbytes)
        batch.validate(full=True)
        # Pandas stores an unnamed index under this name.
        columns = {k: v for k, v in batch.to_pydict().items() if not k.startswith("__index_level")}
        for key in names.keys() & columns.keys():
            columns[key] = [names[key].get(cell, cell) for cell in columns[key]]
        yield Sheet(str(path), columns, range(done + 1, done + len(batch) + 1))
        done += len(batch)


def _class_names(names: Mapping[str, Any]) -> dict[str, dict[int, str]]:
    """A Hugging Face dataset may store its systems as numbers, with their names apart."""
    return {
        key: dict(enumerate(own))
        for key, own in names.items()
        if own and key.casefold() in ("system", *SYSTEM_NAMES)
    }


def _plain(value: Any) -> Any:
    """Arrays, Series and tuples as lists, and NumPy's numbers as Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def dataset_rows(source: Iterable[Any]) -> list[Any]:
    """Any iterable's items. A Hugging Face dataset's systems get their class names back."""
    if not hasattr(source, "with_format"):
        return list(source)
    features = getattr(source, "features", None) or {}
    names = _class_names({key: getattr(each, "names", None) for key, each in features.items()})
    return [
        row | {key: spelt.get(row[key]) for key, spelt in names.items()}
        for row in source.with_format(None)
    ]


def table_in_memory(table: Any, known: Set[str]) -> Sheet:
    """A DataFrame, a mapping, or any iterable of rows, such as a Hugging Face dataset."""
    if hasattr(table, "isna") and hasattr(table, "columns"):
        if any(name is not None for name in table.index.names):
            table = table.reset_index(drop=set(table.index.names) <= set(table.columns))
        if table.columns.has_duplicates:
            twice = table.columns[table.columns.duplicated()][0]
            raise InputError(f"the DataFrame: two columns are named {twice!r}. Rename one.")
        cells = table.astype(object).where(table.notna(), None)
        columns = {str(name): list(map(_plain, column)) for name, column in cells.items()}
        sheet = Sheet("the DataFrame", columns, range(1, len(table) + 1))
    elif hasattr(table, "to_pydict") or hasattr(table, "to_dicts"):
        rows = table.to_pylist() if hasattr(table, "to_pylist") else table.to_dicts()
        sheet = Sheet.of_records("the table", rows)
    elif isinstance(table, Mapping) and any(hasattr(v, "column_names") for v in table.values()):
        raise InputError(
            f"This dataset has splits. Pass one, as in dataset[{next(iter(table))!r}]."
        )
    elif isinstance(table, Mapping):
        sheet = sheet_of("the dict", {key: _plain(each) for key, each in table.items()}, known)
    elif isinstance(table, Iterable) and not isinstance(table, bytes):
        sheet = Sheet.of_records("the list", dataset_rows(table))
    else:
        raise InputError(
            f"Cannot read a {type(table).__name__}. Pass a path, a list, a dict or a DataFrame."
        )
    return _with_rows(sheet)


SYSTEM_NAMES = ("model", "model_name", "model_id", "system_name", "generator", "method")
