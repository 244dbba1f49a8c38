"""A cache of per-story results, keyed by the story, the settings and the code."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from storyeval.core import Story
from storyeval.core.database import open_database

T = TypeVar("T")

FORMAT, FILE_NAME = 1, "results.sqlite"
MAX_BYTES = 4_000_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Memo(Generic[T]):
    """How one stage's results are cached.

    `encode` gives a JSON value, or None for a result that must not be cached.
    """

    folder: Path
    signature: str
    inputs: tuple[str, ...]
    """The story's fields that the stage reads, besides its text and segments."""
    encode: Callable[[T], Any]
    decode: Callable[[Story, Any], T]

    def key(self, story: Story) -> bytes:
        about = [[astuple(s) for s in story.segments], *(getattr(story, n) for n in self.inputs)]
        head = json.dumps([self.signature, *about]).encode()
        return hashlib.sha256(head + story.text.encode("utf-8", "surrogatepass")).digest()


@cache
def code_version(*packages: str) -> str:
    """A hash of these packages' files, so that any change of code invalidates cached results."""
    root, summary = Path(__file__).parents[1], hashlib.sha256()
    for package in ("core", "text", *packages):
        if not (root / package).is_dir():
            raise FileNotFoundError(f"storyeval has no package {package!r} to hash")
        for path in sorted((root / package).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                summary.update(path.read_bytes())
    return summary.hexdigest()[:16]


class ResultCache:
    """Results can always be computed again, so a broken cache only causes a warning."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE_NAME
        self._connection: sqlite3.Connection | None = None
        if self._path is not None:
            with self._disabling_on_error():
                table = "results (key BLOB UNIQUE, result TEXT)"
                self._connection = open_database(self._path, table, FORMAT)

    def has(self, key: bytes) -> bool:
        return bool(self._run("SELECT 1 FROM results WHERE key = ?", key))

    def get(self, key: bytes) -> Any:
        rows = self._run("SELECT result FROM results WHERE key = ?", key)
        with self._disabling_on_error():
            return json.loads(rows[0][0]) if rows else None
        return None

    def put(self, key: bytes, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO results VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        """Drop the older half of the results if they have outgrown MAX_BYTES."""
        sizes = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        used = self._run(f"SELECT (page_count - freelist_count) * page_size FROM {sizes}")
        if used and used[0][0] > MAX_BYTES:
            middle = "SELECT (min(rowid) + max(rowid)) / 2 FROM results"
            self._run(f"DELETE FROM results WHERE rowid <= ({middle})")
        if self._connection is not None:
            self._connection.close()

    def _run(self, statement: str, *values: bytes | str) -> list[Any]:
        if self._connection is not None:
            with self._disabling_on_error():
                return self._connection.execute(statement, values).fetchall()
        return []

    @contextmanager
    def _disabling_on_error(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, json.JSONDecodeError) as error:
            log.warning("Going on without the cache %s: %s.", self._path, error)
            if self._connection is not None:
                with closing(self._connection):
                    self._connection = None
