"""Listing the public sets, and saving one as plain tables."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from storyeval.core import InputError
from storyeval.core.errors import choose
from storyeval.core.files import write_bytes
from storyeval.core.records import Record, Result
from storyeval.datasets.dataset import PREFIX, Dataset
from storyeval.datasets.registry import DATASETS

if TYPE_CHECKING:
    import pandas as pd


class DatasetSummary(Record):
    name: str
    contents: str
    megabytes: float | None
    licence: str
    citation: str
    url: str
    tables: tuple[str, ...]
    rubric: str | None


class DatasetsResult(Result):
    datasets: tuple[DatasetSummary, ...]
    files: tuple[str, ...] = ()
    """The files that were saved."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(each.to_dict() for each in self.datasets)


def list_datasets(name: str | None = None) -> DatasetsResult:
    """Describe every public set, or the one with this `name`. Nothing is downloaded."""
    return _described(DATASETS.values() if name is None else [_find(name)])


def save_dataset(name: str, out: str | os.PathLike[str]) -> DatasetsResult:
    """Save the public set `name` in the folder `out`, as plain tables and a note of its source."""
    dataset, folder = _find(name), Path(out).expanduser()
    files = {folder / path.name: path.read_bytes() for path in map(dataset.path, dataset.tables)}
    credit = [dataset.contents, dataset.citation, dataset.url, f"Licence: {dataset.licence}"]
    files[folder / "README.txt"] = "".join(f"{line}\n" for line in credit).encode()
    for path, contents in files.items():
        # A user's own stories are likely to be called stories.jsonl too.
        if path.is_file() and path.read_bytes() != contents:
            raise InputError(f"{path} exists and would be overwritten. Choose another folder.")
    for path, contents in files.items():
        write_bytes(path, contents)
    return _described([dataset], files)


def _find(name: str) -> Dataset:
    return choose(name.removeprefix(PREFIX), DATASETS, "dataset")


def _described(datasets: Iterable[Dataset], files: Iterable[Path] = ()) -> DatasetsResult:
    summaries = (DatasetSummary.model_validate(each, from_attributes=True) for each in datasets)
    return DatasetsResult(datasets=tuple(summaries), files=tuple(map(str, files)))
