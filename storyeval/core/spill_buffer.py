"""A byte store that spills to disk when it outgrows memory."""

import tempfile
import threading
import weakref
from typing import NamedTuple

from storyeval.core.errors import InputError

BYTES_IN_MEMORY = 64_000_000


class Slot(NamedTuple):
    start: int
    length: int


class SpillBuffer:
    """Holds bytes in memory up to a limit, and beyond it in a temporary file with no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
        self._size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, data: bytes) -> Slot:
        with self._lock:
            try:
                self._file.seek(self._size)
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"{tempfile.gettempdir()}: cannot hold a large corpus's working data "
                    f"({error.strerror}). Free some space, or point TMPDIR elsewhere."
                ) from None
            self._size += len(data)
            return Slot(self._size - len(data), len(data))

    def get(self, slot: Slot) -> bytes:
        with self._lock:
            self._file.seek(slot.start)
            return self._file.read(slot.length)
