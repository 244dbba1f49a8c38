"""The known sets, and what `dataset:NAME` and `dataset:NAME/TABLE` stand for."""

import os
from pathlib import Path
from typing import TypeVar

from storyeval.core.errors import choose
from storyeval.datasets.dataset import PREFIX, Dataset
from storyeval.datasets.sets import (
    eqbench_longform,
    hanna,
    lamp,
    llmfao,
    tell_me_a_story,
    ttcw,
    wqrm,
)

T = TypeVar("T")

DATASETS: dict[str, Dataset] = {
    module.DATASET.name: module.DATASET
    for module in (hanna, ttcw, lamp, wqrm, llmfao, eqbench_longform, tell_me_a_story)
}


def dataset_named(source: object) -> Dataset | None:
    """The set that a source names, if it is `dataset:NAME`. An unknown name raises InputError."""
    name = _parts(source)
    return choose(name[0], DATASETS, "dataset") if name else None


def table_of(source: T, table: str) -> T | str:
    """`dataset:NAME/TABLE` for a bare `dataset:NAME`. Any other source is returned as it is."""
    path = table_path(source, table)
    return (path and source_of(path)) or source


def table_path(source: object, *wanted: str) -> Path | None:
    """The file of the table that a source names, or else of the first `wanted` that its set has."""
    if not (dataset := dataset_named(source)):
        return None
    default = next((table for table in wanted if table in dataset.tables), wanted[0])
    return dataset.path("/".join(_parts(source)[1:]) or default)


def source_of(path: Path) -> str | None:
    """`dataset:NAME/TABLE`, if the file is a set's table."""
    owners = (each for each in DATASETS.values() if each.cached(path.stem) == path)
    return next((f"{each.source}/{path.stem}" for each in owners), None)


def _parts(source: object) -> list[str]:
    if not isinstance(source, str | os.PathLike) or not str(source).startswith(PREFIX):
        return []
    return Path(source).as_posix().removeprefix(PREFIX).split("/")
