"""JSON Lines, and the shapes that a table takes in a JSON document."""

import json
import re
from collections.abc import Mapping, Set
from typing import Any

from storyeval.core import InputError
from storyeval.core.formatting import bare_name
from storyeval.formats.decoding import replace_surrogates
from storyeval.formats.sheet import Sheet

_MAX_DEPTH = 100
_VALUE_START = re.compile(r"[^\s\ufeff]")
_RECORD_LINES = re.compile(r"\{[^\n]*\n\{")
_LONE_SURROGATE = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<!\\u[dD][89abAB]..\\u..))"
)
_DECODER = json.JSONDecoder()
_TABLE_KEYS = ("stories", "votes", "ratings", "rankings", "data", "rows")
_ALSO_SYSTEMS = frozenset({"human", "gold", "reference", "model"})


def read_json(name: str, text: str, known: Set[str]) -> Sheet:
    """Read one document or a run of them, whichever the file holds, whatever its ending says."""
    values, lines = _values(name, text)
    if len(values) == 1 and not isinstance(values[0], str):
        return sheet_from_json(name, values[0], known)
    return Sheet.of_records(name, values, lines, "line")


def read_json_lines(name: str, text: str, first_line: int) -> Sheet:
    """As `read_json`, except that a lone object is one row and never a table."""
    values, lines = _values(name, text, first_line)
    if len(values) == 1 and isinstance(values[0], list):
        return Sheet.of_records(name, values[0])
    return Sheet.of_records(name, values, lines, "line")


def _values(name: str, text: str, line: int = 1) -> tuple[list[Any], list[int]]:
    values: list[Any] = []
    lines: list[int] = []
    position, has_surrogates = 0, _LONE_SURROGATE.search(text)
    while found := _VALUE_START.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(text, start)
            if isinstance(value, dict | list) and _is_too_deep(value):
                raise RecursionError
            if has_surrogates:
                value = json.loads(replace_surrogates(json.dumps(value, ensure_ascii=False)))
        except json.JSONDecodeError as error:
            # An unclosed record is noticed only on the next line, which is not the one to fix.
            is_record = values or _RECORD_LINES.match(text, start)
            at = line if is_record else line + text.count("\n", start, error.pos)
            raise InputError(
                f"{name}, line {at}: this is not valid JSON ({error.msg.removesuffix(' at')}). "
                "Fix or remove the line."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{name}, line {line}: the JSON is nested too deeply (over {_MAX_DEPTH} "
                "levels) or holds an enormous number. Fix or remove the line."
            ) from None
        values.append(value)
        lines.append(line)
        line += text.count("\n", start, position)
    return values, lines


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def sheet_from_json(name: str, document: Any, known: Set[str]) -> Sheet:
    """A list of rows, a list under a key, one row, a column a key, or a row an id."""
    if not isinstance(document, Mapping):
        return Sheet.of_records(name, document if isinstance(document, list) else [document])
    values = list(document.values())
    match document:
        case {"columns": list(names), "data": [list(), *_] as lines}:
            # As pandas writes with orient="split".
            if all(isinstance(line, list) and len(line) == len(names) for line in lines):
                headers = list(map(str, names))
                return Sheet.of_records(name, (dict(zip(headers, x, strict=True)) for x in lines))
    if (rows := _wrapped_rows(document)) is not None:
        return Sheet.of_records(name, rows)
    if _is_by_system(document, known) or not any(bare_name(key) in known for key in document):
        return Sheet.of_records(name, _keyed_rows(document))
    if all(isinstance(value, Mapping) for value in values):
        # As pandas writes by default: {column: {row label: cell}}.
        labels = dict.fromkeys(label for column in values for label in column)
        rows = [{key: column.get(label) for key, column in document.items()} for label in labels]
        return Sheet.of_records(name, rows)
    if not all(isinstance(value, list) for value in values):
        return Sheet.of_records(name, [document])
    if len(set(map(len, values))) > 1:
        raise InputError(f"{name}: the columns differ in length. Give each a value for every row.")
    return Sheet(name, dict(document), range(1, len(values[0]) + 1))


def _is_by_system(document: Mapping[str, Any], known: Set[str]) -> bool:
    """In {"human": [texts], "mine": [texts]}, `human` is a system and not a column."""
    keys = set(map(bare_name, document))
    return (
        len(keys) > 1
        and keys & known <= _ALSO_SYSTEMS
        and all(
            isinstance(texts, list) and any(isinstance(t, str) and " " in t for t in texts)
            for texts in document.values()
        )
    )


def _wrapped_rows(document: Mapping[str, Any]) -> list[Any] | None:
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    for key in _TABLE_KEYS:
        if key in lists and "text" not in document:
            return lists[key]
    if len(lists) == 1 and not any(isinstance(value, str) for value in document.values()):
        [rows] = lists.values()
        return rows if all(isinstance(row, Mapping) for row in rows) else None
    return None


def _keyed_rows(document: Mapping[str, Any]) -> list[Any]:
    """Rows from {id: row} or {system: [rows]}; any other mapping is one row."""
    values = document.values()
    if all(isinstance(value, Mapping) for value in values):
        return [{"id": key, **row} for key, row in document.items()]
    if all(isinstance(value, list) for value in values):
        return [
            {"system": key, **(row if isinstance(row, Mapping) else {"text": row})}
            for key, rows in document.items()
            for row in rows
        ]
    return [document]
