"""Reading the output and error files of OpenAI's Batch API."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from storyeval.core import InputError
from storyeval.llm.complaints import Complaint
from storyeval.llm.completions import error_in, read_completion
from storyeval.llm.exchange import Request, TryAgain, encodable
from storyeval.llm.outcomes import CallFailed

log = logging.getLogger(__name__)

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".txt", "")
_ANY_REQUEST = Request("", (), 1, 0)


@dataclass(frozen=True, slots=True)
class BatchLine:
    place: str
    body: dict[str, Any]
    complaint: Complaint | None = None

    @property
    def answer(self) -> str | None:
        """Its text, if it is a finished reply."""
        try:
            reply = read_completion(self.body, _ANY_REQUEST)
        except (CallFailed, TryAgain):
            return None
        return reply.text if reply.finished and reply.text else None


def read_batch_output(folder: Path) -> dict[str, BatchLine]:
    """The line for each custom_id. Across files, an answer replaces a failure that it retried."""
    lines: dict[str, BatchLine] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not is_batch_file(path):
            if ".json" in path.name and path.is_file() and path.stat().st_size:
                log.info("%s is not Batch output as plain text, so it was not read.", path)
            continue
        in_file: set[str] = set()
        for custom_id, line in _read_file(path):
            earlier = lines.get(custom_id)
            answers = {each.answer for each in (earlier, line) if each} - {None}
            if earlier and (custom_id in in_file or len(answers) > 1):
                raise InputError(
                    f"{line.place}: custom_id {custom_id!r} was already answered at "
                    f"{earlier.place}. Remove one of the two."
                )
            in_file.add(custom_id)
            if earlier is None or earlier.answer is None:
                lines[custom_id] = line
    return lines


def is_batch_file(path: Path) -> bool:
    """Other files, in whatever encoding, may share a batch folder."""
    if path.suffix.lower() not in _SUFFIXES or path.name.startswith(".") or not path.is_file():
        return False
    with _opened(path, errors="replace") as file:
        return any('"custom_id"' in text for text in file)


@contextmanager
def _opened(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    try:
        with path.open("rb") as start:
            is_utf16 = start.read(2) in (b"\xff\xfe", b"\xfe\xff")
        with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig", errors=errors) as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Download it again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from None


def _read_file(path: Path) -> Iterator[tuple[str, BatchLine]]:
    with _opened(path) as file:
        for number, text in enumerate(file, start=1):
            if text.strip():
                place = f"{path}, line {number}"
                row = _parse(text, place)
                is_request = "body" in row and "response" not in row
                if not is_request:
                    yield encodable(row["custom_id"]), _line(row, place)


def _parse(text: str, place: str) -> dict[str, Any]:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: this is not JSON. Download the file again, or remove the line."
        ) from None
    is_line = isinstance(row, dict) and isinstance(row.get("custom_id"), str)
    if not is_line or not row.keys() & {"response", "error", "body"}:
        raise InputError(
            f"{place}: this is not Batch output, which has custom_id and response or error. "
            "Remove the line, or move the file out of the batch folder."
        )
    return dict(row)


def _line(row: dict[str, Any], place: str) -> BatchLine:
    response = row["response"] if isinstance(row.get("response"), dict) else {}
    status, body = response.get("status_code", 200), response.get("body")
    code = str(status).removesuffix(".0")
    status = int(code) if code.isdecimal() and len(code) == 3 else 500
    error = row.get("error") or (error_in(body) if status == 200 else body)
    if error or status != 200:
        return BatchLine(place, {}, Complaint.read(status, error))
    return BatchLine(place, body or {})
