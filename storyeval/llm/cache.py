"""Finished replies, in SQLite, which several threads and processes may share."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from storyeval.core import InputError, option
from storyeval.core.database import open_database
from storyeval.llm.messages import Reply
from storyeval.llm.replies import without_thinking

FORMAT = 1
FILE_NAME = "replies.sqlite"
_TABLE = "replies (key TEXT PRIMARY KEY, reply)"
_GET = "SELECT reply FROM replies WHERE key = ?"
_PUT = "INSERT OR REPLACE INTO replies VALUES (?, ?)"
_MAX_CLAIM_SECONDS = 1800


class ReplyCache:
    """Keys are hashes, so the file holds replies but no prompt, address or credential."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder, replies last as long as this object."""
        self._path = folder / FILE_NAME if folder else None
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        rows = self._run(_GET, key)
        try:
            reply = Reply(**json.loads(rows[0][0]))
            # Whatever stored it may have known fewer formats of thinking.
            text = without_thinking(reply.text)
        except (IndexError, ValueError, TypeError):
            return None  # A damaged reply is asked for again, and replaced.
        return replace(reply, text=text) if text else None

    def put(self, key: str, reply: Reply) -> None:
        self._run(_PUT, key, json.dumps(asdict(reply)))

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Wait for any other process or session that is asking for this reply."""
        with ExitStack() as held:
            if self._path is not None:
                path = self._path.with_name(f"{key}.lock")
                # Paying twice is better than failing, or than waiting on a suspended process.
                with suppress(OSError):
                    held.enter_context(FileLock(path, timeout=_MAX_CLAIM_SECONDS))
                    held.callback(_remove, path)
            yield

    def generation(self, model: str, weights: str | None) -> str | None:
        """What sets the replies of these weights apart from others' under the same model name.

        The first weights seen need nothing, and so inherit the replies that were stored with no
        record of theirs. Unknown weights, as of a server that is off, are taken for the last seen.
        """
        first, last = f"{model} first", f"{model} last"
        if weights is not None:
            self._run("INSERT OR IGNORE INTO replies VALUES (?, ?)", first, weights)
            self._run(_PUT, last, weights)
        seen = [self._run(_GET, key) for key in (first, last)]
        return seen[1][0][0] if seen[1] and seen[0] != seen[1] else None

    def forget(self, key: str) -> None:
        self._run("DELETE FROM replies WHERE key = ?", key)

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def _run(self, statement: str, *values: str) -> list[tuple[str]]:
        with self._lock:
            try:
                self._connection = self._connection or open_database(self._path, _TABLE, FORMAT)
                return self._connection.execute(statement, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorname", "")
                is_full = code.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
                remedy = "Free some space" if is_full else "Move it away"
                raise InputError(
                    f"{self._path}: cannot use this cache of replies ({error}). "
                    f"{remedy}, or choose another folder with {option('cache')}."
                ) from None


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows does not remove an open file.
        path.unlink()
