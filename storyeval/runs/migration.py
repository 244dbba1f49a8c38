"""Reading a run folder of format version 1 as version 2.

Version 1 stored notes as bare sentences, and a run's check named the flags of `storyeval check`.
"""

import re
from typing import Any

_NESTED_RESULTS = ("leaderboards", "people", "validation", "boards")
_CHECK_FLAG = re.compile(r"(?<=\s)--(model|method)\b")


def upgrade(stage: str, document: dict[str, Any]) -> dict[str, Any]:
    """A stage's version 1 document as version 2 stores it."""
    upgraded: dict[str, Any] = _with_note_codes(document)
    if stage == "check":
        upgraded |= {key: _with_run_flags(upgraded.get(key)) for key in ("summary", "notes")}
    return upgraded


def add_codes(record: dict[str, Any], texts: str, codes: str) -> dict[str, Any]:
    """The record with `codes` for the sentences under `texts`, unless it has them."""
    if codes in record or not isinstance(record.get(texts), list):
        return record
    return record | {codes: [_code_of(str(text)) for text in record[texts]]}


def _code_of(text: str) -> dict[str, str]:
    return {
        "code": "group_relative_rank" if "Group Relative Rank" in text else "uncoded",
        "level": "warning" if text.startswith("Warning") else "info",
    }


def _with_note_codes(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_note_codes(each) for each in value]
    if not isinstance(value, dict):
        return value
    nested = {key: _with_note_codes(value[key]) for key in _NESTED_RESULTS if key in value}
    return add_codes(value | nested, "notes", "note_codes")


def _with_run_flags(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_run_flags(each) for each in value]
    return _CHECK_FLAG.sub(r"--check-\1", value) if isinstance(value, str) else value
