"""A versioned SQLite file that several threads and processes may share."""

import sqlite3
from pathlib import Path

from filelock import FileLock

_BUSY_SECONDS = 60


class NewerFormatError(sqlite3.Error):
    pass


def open_database(path: Path | None, table: str, version: int) -> sqlite3.Connection:
    """Connect in autocommit mode, creating `table` if need be. With no path, it is in memory."""
    if path is None:
        return _connect(":memory:", table, version)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Switching a new file to WAL does not wait for other processes, as queries do.
    with FileLock(f"{path}.lock"):
        return _connect(str(path), table, version)


def _connect(name: str, table: str, version: int) -> sqlite3.Connection:
    connection = sqlite3.connect(
        name, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > version:
            raise NewerFormatError(f"a newer storyeval wrote it, in format {found}")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        if found < version:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            connection.execute(f"PRAGMA user_version = {version}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
