"""A public set's declaration, and the cache of its tables."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from storyeval.core import InputError
from storyeval.core.files import cache_folder, write_table
from storyeval.datasets.download import download

PREFIX = "dataset:"

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]

_LABEL_TABLES = ("labels", "judges", "metrics")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    contents: str
    """What it holds and how much, in a sentence."""
    megabytes: float | None
    """The size of the download, if it is known."""
    licence: str
    citation: str
    repository: str
    commit: str
    load: Callable[[Path], Tables] = field(repr=False)
    """Makes the tables from a folder of the published files."""
    tables: tuple[str, ...]
    """`labels` are people's. `judges` and `metrics` are the published machines'."""
    rubric: str | None = None
    """The built-in rubric that asks what people were asked."""
    unchecked: Mapping[str, str | None] = field(default_factory=dict)
    """Files with no checksum, each with its URL if it is not in the repository."""
    version: int = 1
    """Raise it whenever the loader would give other tables, since they are cached."""

    @property
    def source(self) -> str:
        return PREFIX + self.name

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/tree/{self.commit}"

    @property
    def terms(self) -> str:
        """What to know before a download."""
        return f"{self.megabytes} MB, {self.licence}" if self.megabytes else self.licence

    @property
    def checksums(self) -> dict[str, str | None]:
        """The SHA-256 of each file, by its path in the repository."""
        listing = resources.files("storyeval.datasets") / "sets" / f"{self.name}.sha256"
        lines = listing.read_text("utf-8").splitlines() if listing.is_file() else []
        known = {path: checksum for checksum, path in map(str.split, lines)}
        return known | dict.fromkeys(self.unchecked)

    def cached(self, table: str) -> Path:
        """Where a table is kept once it has been made."""
        folder = cache_folder() / "datasets" / f"{self.name}-{self.commit[:7]}-v{self.version}"
        return folder / f"{table}.{'csv' if table in _LABEL_TABLES else 'jsonl'}"

    def path(self, table: str) -> Path:
        """A table's file. The first call downloads the set."""
        if table not in self.tables:
            known = ", ".join(f"{self.source}/{each}" for each in self.tables)
            what = "labels by people" if table == "labels" else f"table named {table!r}"
            raise InputError(f"{self.source} has no {what}. Use one of: {known}.")
        if not self.cached(table).is_file():
            for name, rows in self._fetch().items():
                write_table(self.cached(name), rows)
        return self.cached(table)

    def _fetch(self) -> Tables:
        log.info(f"Fetching {self.source} ({self.terms}), once.")
        with tempfile.TemporaryDirectory() as scratch:
            for path, checksum in self.checksums.items():
                address = f"{self.repository}/{self.commit}/{path}"
                download(address, Path(scratch, path), checksum, self.unchecked.get(path))
            tables = self.load(Path(scratch))
        prompts = {row["prompt_id"]: row["prompt"] for row in tables["stories"]}
        return {"prompts": [{"prompt_id": i, "prompt": p} for i, p in prompts.items()]} | tables
