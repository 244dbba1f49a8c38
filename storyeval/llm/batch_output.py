"""Reading the output and error files of OpenAI's Batch API."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storyeval.core import InputError
from storyeval.llm.complaints import Complaint
from storyeval.llm.completions import error_in, read_completion
from storyeval.llm.exchange import Request, TryAgain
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
        if path.suffix.lower() not in _SUFFIXES or path.name.startswith(".") or not path.is_file():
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


def _read_file(path: Path) -> Iterator[tuple[str, BatchLine]]:
    try:
        with path.open("rb") as file:
            is_utf16 = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
        with path.open(encoding="utf-16" if is_utf16 else "utf-8-sig") as file:
            if not any('"custom_id"' in text for text in file):
                if path.stat().st_size:
                    log.info("%s has no custom_id, so it was not read as Batch output.", path)
                return
            file.seek(0)
            for number, text in enumerate(file, start=1):
                if not text.strip():
                    continue
                place = f"{path}, line {number}"
                row = _parse(text, place)
                if "body" in row and "response" not in row:
                    return  # A file of requests, ours or a copy.
                yield row["custom_id"], _line(row, place)
    except UnicodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Download it again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from None


def _parse(text: str, place: str) -> dict[str, Any]:
    try:
        row = json.loads(text)
    except ValueError:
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
    status = int(code) if code.isdecimal() else 500
    if error := row.get("error") or (body if status != 200 else None) or error_in(body):
        return BatchLine(place, {}, Complaint.read(status, error))
    return BatchLine(place, body or {})
