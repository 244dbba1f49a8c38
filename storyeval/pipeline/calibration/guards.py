"""What fitting and applying both refuse before any work."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from storyeval.core import InputError, LabelTable, files
from storyeval.labels.prepare import several


def check_outputs(
    sources: Sequence[Any], *, predictor: Path | None = None, table: Path | None = None
) -> None:
    read = [Path(p) for each in sources for p in several(each) if isinstance(p, str | os.PathLike)]
    if predictor and table and predictor.resolve() == table.resolve():
        raise InputError(f"--out and --predictions are both {table}. Give each its own file.")
    for path, check in ((predictor, files.check_writable), (table, files.check_table_path)):
        if path:
            files.refuse_overwrite(path, read)
            check(path)


def ratings_only(tables: list[LabelTable]) -> list[LabelTable]:
    if not tables:
        raise InputError("A predictor needs inputs. Give --judge, a table of judges or metrics.")
    for table in tables:
        if table.kind != "ratings":
            raise InputError(
                f"{table.source} holds {table.kind}, and a predictor's inputs are scores of "
                "single stories. Give tables from `score` or `judge --rubric`."
            )
    return tables
