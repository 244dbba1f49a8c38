"""A batch folder: the replies that came back, and the requests still to send."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from storyeval.core import InputError, counted, listed
from storyeval.core.files import write_text
from storyeval.llm.batch_output import BatchLine, read_batch_output
from storyeval.llm.completions import request_body
from storyeval.llm.exchange import Request
from storyeval.llm.outcomes import excerpt
from storyeval.llm.providers import PROVIDERS, SAMPLING_PARAMETERS
from storyeval.llm.spec import ModelSpec

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000

_OUR_FILE = re.compile(r"requests(?:-\d+)?\.jsonl")
_OUR_LINE = re.compile(rb'\{"custom_id": "[0-9a-f]{32}", "method": "POST", ')


def omitted_in_batch(spec: ModelSpec, request: Request) -> list[str]:
    """Parameters of the request that the model may refuse. The user's own are always sent."""
    fixed = PROVIDERS[spec.provider].fixed_sampling
    if fixed is None or not fixed.match(spec.served_name):
        return []
    asked = {"temperature": spec.temperature is None, "logprobs": request.logprobs}
    asked |= dict.fromkeys(request.parameters, True)
    return [name for name in SAMPLING_PARAMETERS if asked.get(name) and name not in spec.parameters]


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
        omit = {*spec.omit, *omitted_in_batch(spec, request)}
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
            message, times = errors.most_common(1)[0]
            notes.append(
                f"{counted(errors.total(), 'batch request')} failed and can be sent again; "
                f"the commonest error ({times:,}): {excerpt(message)}"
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
    if not (_OUR_FILE.fullmatch(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        lines = filter(bytes.strip, file)
        return all(_OUR_LINE.match(line) and b'"response":' not in line for line in lines)


def _split(lines: list[str]) -> Iterator[list[str]]:
    """The lines are ASCII, so their lengths are their bytes."""
    start = size = 0
    for index, line in enumerate(lines):
        if index > start and (index - start == MOST_REQUESTS or size + len(line) > MOST_BYTES):
            yield lines[start:index]
            start, size = index, 0
        size += len(line)
    yield lines[start:]
