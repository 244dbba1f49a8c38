"""Any table, on disk or in memory, as a Sheet."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

from storyeval.core import InputError
from storyeval.corpus.decoding import LEGACY_ENCODING, read_text, suffix_of
from storyeval.corpus.delimited import read_delimited
from storyeval.corpus.json_files import read_json, read_json_lines, sheet_of
from storyeval.corpus.sheet import Sheet

_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}
TABLE_SUFFIXES = tuple(_READERS)


def read_table(path: Path, known: Set[str]) -> Sheet:
    """`known` holds the header keys by which the header row and a JSON layout are recognised."""
    text, encoding = read_text(path)
    by_content = read_json if text.lstrip()[:1] in ("{", "[") else read_delimited
    sheet = _READERS.get(suffix_of(path), by_content)(str(path), text, known)
    if encoding == LEGACY_ENCODING:
        sheet.notes.insert(0, f"{path}: not UTF-8, so read as {LEGACY_ENCODING}.")
    if not len(sheet):
        raise InputError(f"{path}: there are no rows in it. Check that it is the right file.")
    return sheet


def table_in_memory(table: Any, known: Set[str]) -> Sheet:
    """A DataFrame, a mapping, or any iterable of rows, such as a Hugging Face dataset."""
    if hasattr(table, "isna") and hasattr(table, "columns"):
        if any(name is not None for name in table.index.names):
            table = table.reset_index(drop=set(table.index.names) <= set(table.columns))
        cells = table.astype(object).where(table.notna(), None)
        columns = {str(name): column.tolist() for name, column in cells.items()}
        sheet = Sheet("the DataFrame", columns, range(1, len(table) + 1))
    elif isinstance(table, Mapping):
        sheet = sheet_of("the dict", table, known)
    elif isinstance(table, Iterable) and not isinstance(table, bytes):
        sheet = Sheet.of_records("the list", table)
    else:
        raise InputError(
            f"Cannot read a {type(table).__name__}. Pass a path, a list, a dict or a DataFrame."
        )
    if not len(sheet):
        raise InputError(f"There are no rows in {sheet.name}. Pass at least one.")
    return sheet
