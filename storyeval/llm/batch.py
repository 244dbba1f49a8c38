"""A folder of files for a provider's batch service: replies received and requests to send."""

import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from storyeval.core import InputError, Note, counted, listed, option
from storyeval.core.files import write_text
from storyeval.core.story import LINE_END
from storyeval.formats.decoding import read_in_parts
from storyeval.llm.anthropic_batch import UNKNOWN_PARAMETERS, message_params, read_result
from storyeval.llm.completions import error_in, read_completion, request_body
from storyeval.llm.errors import ApiError, CallFailed, RetryableError, excerpt
from storyeval.llm.messages import Request, encodable
from storyeval.llm.providers import PROVIDERS, SAMPLING_PARAMETERS
from storyeval.llm.schemas import is_strict
from storyeval.llm.spec import ModelSpec

log = logging.getLogger(__name__)

MAX_FILE_REQUESTS = 50_000
MAX_FILE_BYTES = 200_000_000

_REQUEST_FILE = re.compile(r"requests(?:-\d+)?\.jsonl")
_REQUEST_LINE = re.compile(rb'\{"custom_id": "[0-9a-f]{32}", (?:"method": "POST", |"params": )')
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".txt", "")
_ANY_REQUEST = Request("", (), 1, 0)


@dataclass(frozen=True, slots=True)
class BatchLine:
    """One line of an output or error file. `place` is its file and line number."""

    place: str
    body: dict[str, Any]
    error: ApiError | None = None

    @property
    def answer(self) -> str | None:
        """Its text, if it is a finished reply."""
        try:
            reply = read_completion(self.body, _ANY_REQUEST)
        except (CallFailed, RetryableError):
            return None
        return reply.text if reply.finished and reply.text else None


def omitted_in_batch(spec: ModelSpec, request: Request) -> list[str]:
    """Parameters that the model may refuse. The user's own sampling settings are sent."""
    asked = {*request.parameters, *(["logprobs"] * request.logprobs)}
    omitted = asked.intersection(UNKNOWN_PARAMETERS) if spec.provider == "anthropic" else set()
    fixed = PROVIDERS[spec.provider].fixed_sampling
    if fixed is not None and fixed.match(spec.served_name):
        asked.update(["temperature"] if spec.temperature is None else [])
        omitted |= asked.intersection(SAMPLING_PARAMETERS) - spec.parameters.keys()
    return sorted(omitted)


class BatchFolder:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give {option('batch')} a folder.")
        self._folder = folder
        self._lines = _read_output(folder)
        self._asked: set[str] = set()
        self._requests: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

    def line_for(self, request: Request) -> BatchLine | None:
        self._asked.add(request.id)
        return self._lines.get(request.id)

    def add(self, spec: ModelSpec, request: Request) -> None:
        provider = PROVIDERS[spec.provider]
        omit = {*spec.omit, *omitted_in_batch(spec, request)}
        if request.schema and not is_strict(request.schema):
            # If the service refused it, the whole batch would fail.
            request = replace(request, schema=None)
        body = request_body(request, spec.served_name, provider, provider.limit_name, omit)
        if spec.provider == "anthropic":
            row: dict[str, Any] = {"params": message_params(body)}
        else:
            row = {"method": "POST", "url": "/v1/chat/completions", "body": body}
        line = json.dumps({"custom_id": request.id} | row) + "\n"
        with self._lock:
            self._requests.setdefault(spec.full_name, {})[request.id] = line

    def notes(self) -> list[Note]:
        """Notes on the requests that failed and on the replies that this run did not ask for."""
        notes = []
        used = [self._lines[name] for name in sorted(self._asked & self._lines.keys())]
        if errors := Counter(line.error.message for line in used if line.error):
            message, times = errors.most_common(1)[0]
            text = (
                f"{counted(errors.total(), 'batch request')} failed and can be sent again; "
                f"the commonest error ({times:,}): {excerpt(message)}"
            )
            notes.append(Note.info("batch_errors", text))
        if unknown := sorted(self._lines.keys() - self._asked):
            text = (
                f"This run did not ask for {counted(len(unknown), 'reply')} in the batch folder "
                f"({listed(unknown, 3)}). Ids change with the stories, the model and the options."
            )
            notes.append(Note.info("unused_batch_replies", text))
        return notes

    def write_requests(self) -> list[Path]:
        """Replace the request files, so that they hold just what is still unanswered."""
        written: list[Path] = []
        stale = set(filter(_holds_only_our_requests, self._folder.glob("requests*.jsonl")))
        names = (f"requests-{n}.jsonl" if n > 1 else "requests.jsonl" for n in count(1))
        # Replies, or anything else that a user saved under such a name, must not be lost.
        paths = (self._folder / name for name in names)
        free = (path for path in paths if path in stale or not path.exists())
        for model in sorted(self._requests):
            for lines in _split([line for _, line in sorted(self._requests[model].items())]):
                written.append(next(free))
                write_text(written[-1], "".join(lines))
        for path in stale.difference(written):
            path.unlink(missing_ok=True)
        return written


def _holds_only_our_requests(path: Path) -> bool:
    if not (_REQUEST_FILE.fullmatch(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        return all(map(_is_our_request, filter(bytes.strip, file)))


def _is_our_request(line: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(_REQUEST_LINE.match(line)) and _is_request(json.loads(line))
    return False


def _is_request(row: dict[str, Any]) -> bool:
    return bool(row.keys() & {"body", "params"}) and not row.keys() & {"response", "result"}


def _split(lines: list[str]) -> Iterator[list[str]]:
    """The lines are ASCII, so their lengths are their bytes."""
    start = size = 0
    for index, line in enumerate(lines):
        if index > start and (
            index - start == MAX_FILE_REQUESTS or size + len(line) > MAX_FILE_BYTES
        ):
            yield lines[start:index]
            start, size = index, 0
        size += len(line)
    yield lines[start:]


def _read_output(folder: Path) -> dict[str, BatchLine]:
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
    """Whether the file holds Batch requests or output. A batch folder may hold other files too."""
    if path.suffix.lower() not in _SUFFIXES or path.name.startswith(".") or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            # As bytes, since other files need not be text. In UTF-16, zeros divide the letters.
            return any(b'"custom_id"' in line.replace(b"\0", b"") for line in file)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).") from None


def _read_file(path: Path) -> Iterator[tuple[str, BatchLine]]:
    for block, _, first_line in read_in_parts(path):
        for number, text in enumerate(LINE_END.split(block), start=first_line):
            if text.strip():
                place = f"{path}, line {number}"
                row = _parse(text, place)
                if not _is_request(row):
                    yield encodable(row["custom_id"]), _line(row, place)


def _parse(text: str, place: str) -> dict[str, Any]:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: this is not JSON. Download the file again, or remove the line."
        ) from None
    is_line = isinstance(row, dict) and isinstance(row.get("custom_id"), str)
    if not is_line or not row.keys() & {"response", "result", "error", "body", "params"}:
        raise InputError(
            f"{place}: this is not Batch output, which has custom_id and a response, a result "
            "or an error. Remove the line, or move the file out of the batch folder."
        )
    return dict(row)


def _line(row: dict[str, Any], place: str) -> BatchLine:
    if isinstance(row.get("result"), dict):
        read = read_result(row["result"])
        return BatchLine(place, {}, read) if isinstance(read, ApiError) else BatchLine(place, read)
    response = row["response"] if isinstance(row.get("response"), dict) else {}
    status, body = response.get("status_code", 200), response.get("body")
    code = str(status).removesuffix(".0")
    status = int(code) if code.isdecimal() and len(code) == 3 else 500
    error = row.get("error") or (error_in(body) if status == 200 else body)
    if error or status != 200:
        return BatchLine(place, {}, ApiError.read(status, error))
    return BatchLine(place, body or {})
