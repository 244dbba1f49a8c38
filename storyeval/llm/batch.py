"""A batch folder: the replies that came back, and the requests still to send."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from storyeval.core import InputError, counted, listed
from storyeval.core.files import write_text
from storyeval.llm.batch_output import BatchLine, read_batch_output
from storyeval.llm.completions import request_body
from storyeval.llm.exchange import Request
from storyeval.llm.providers import PROVIDERS
from storyeval.llm.spec import ModelSpec

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000

_OUR_FILE = re.compile(r"requests(?:-\d+)?\.jsonl")


def omitted_in_batch(spec: ModelSpec) -> list[str]:
    """Parameters that the model may refuse. A judge file's own temperature is always sent."""
    fixed = PROVIDERS[spec.provider].fixed_temperature
    refuses = fixed is not None and fixed.match(spec.served_name) and spec.temperature is None
    return ["temperature"] if refuses else []


class BatchFolder:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give --batch a folder.")
        self._folder = folder
        self._lines = read_batch_output(folder)
        self._asked: set[str] = set()
        self._requests: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

    def line_for(self, request: Request) -> BatchLine | None:
        self._asked.add(request.id)
        return self._lines.get(request.id)

    def add(self, spec: ModelSpec, request: Request) -> None:
        provider = PROVIDERS[spec.provider]
        omit = {*spec.omit, *omitted_in_batch(spec)}
        body = request_body(request, spec.served_name, provider, provider.limit_name, omit)
        row = {"custom_id": request.id, "method": "POST", "url": "/v1/chat/completions"}
        line = json.dumps(row | {"body": body}) + "\n"
        with self._lock:
            self._requests.setdefault(spec.full_name, {})[request.id] = line

    def notes(self) -> list[str]:
        """What in the output files deserves a word."""
        notes = []
        used = [self._lines[name] for name in sorted(self._asked & self._lines.keys())]
        if errors := Counter(line.complaint.message for line in used if line.complaint):
            message, count = errors.most_common(1)[0]
            notes.append(
                f"{counted(errors.total(), 'batch request')} failed and can be sent again; "
                f"the commonest error ({count:,}): {message}"
            )
        if unknown := sorted(self._lines.keys() - self._asked):
            notes.append(
                f"This run did not ask for {counted(len(unknown), 'reply')} in the batch folder "
                f"({listed(unknown, 3)}). Ids change with the stories, the model and the options."
            )
        return notes

    def write_requests(self) -> list[Path]:
        """Replace the request files, so that they hold just what is still unanswered."""
        written: list[Path] = []
        taken = {Path(line.place.rpartition(", line")[0]).name for line in self._lines.values()}
        names = (f"requests-{n}.jsonl" if n > 1 else "requests.jsonl" for n in range(1, 10**6))
        # Replies saved under the name of a request file must not be lost.
        free = (name for name in names if name not in taken)
        for model in sorted(self._requests):
            for lines in _split([line for _, line in sorted(self._requests[model].items())]):
                written.append(self._folder / next(free))
                write_text(written[-1], "".join(lines))
        for path in self._folder.glob("requests*.jsonl"):
            if _OUR_FILE.fullmatch(path.name) and path not in written and path.name not in taken:
                path.unlink()
        return written


def _split(lines: list[str]) -> Iterator[list[str]]:
    """The lines are ASCII, so their lengths are their bytes."""
    start = size = 0
    for index, line in enumerate(lines):
        if index > start and (index - start == MOST_REQUESTS or size + len(line) > MOST_BYTES):
            yield lines[start:index]
            start, size = index, 0
        size += len(line)
    yield lines[start:]
