"""Finished replies, in SQLite, which several threads and processes may share."""

import json
import sqlite3
import threading
from dataclasses import asdict
from pathlib import Path

from storyeval.core import InputError, option
from storyeval.core.database import open_database
from storyeval.llm.messages import Reply

FORMAT = 1
FILE_NAME = "replies.sqlite"
_TABLE = "replies (key TEXT PRIMARY KEY, reply)"


class ReplyCache:
    """Keys are hashes, so the file holds replies but no prompt, address or credential."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder, replies last as long as this object."""
        self._path = folder / FILE_NAME if folder else None
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        rows = self._run("SELECT reply FROM replies WHERE key = ?", key)
        try:
            return Reply(**json.loads(rows[0][0])) if rows else None
        except (ValueError, TypeError):
            return None  # A damaged reply is asked for again, and replaced.

    def put(self, key: str, reply: Reply) -> None:
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(asdict(reply)))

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
