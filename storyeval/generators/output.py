"""Saving generated stories, their traces and the files that a generator keeps."""

import json
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from storyeval.core import counted
from storyeval.core.files import check_table_path, refuse_overwrite, write_table, write_text
from storyeval.core.signature import digest
from storyeval.corpus.collection import Corpus
from storyeval.corpus.paths import input_path
from storyeval.corpus.sources import Source
from storyeval.generators.result import GenerateResult
from storyeval.runs.outputs import UNKNOWN, Tally, destination, rows_in

log = logging.getLogger(__name__)

_FILE_NAME = re.compile(r"[\w-]+\.\w+")


def prompt_files(prompts: Source) -> tuple[Path, ...]:
    """The files that the prompts are read from, which must not be overwritten."""
    if isinstance(prompts, str | os.PathLike):
        return (input_path(prompts, "prompts"),)
    return prompts.files if isinstance(prompts, Corpus) else ()


def check_out(out: Path, inputs: Sequence[Path]) -> None:
    check_table_path(out)
    refuse_overwrite(out, inputs)
    refuse_overwrite(_trace_path(out), inputs)


def save(result: GenerateResult, out: Path) -> None:
    """Write the finished stories to `out`, and the traces and kept files beside it."""
    corpus = result.corpus
    out = destination(out, Tally.of(result, len(corpus)), partial(_tally_stories, corpus))
    traces = [each.trace() for each in result.attempts]
    earlier, files = _earlier_files(out), _kept_files(out, traces)
    for path, contents in files.items():
        write_text(path, contents)
    for path in earlier - files.keys():
        with suppress(OSError):
            path.unlink()
            path.parent.rmdir()
    write_table(_trace_path(out), traces)
    if corpus:
        write_table(out, [story.to_dict() for story in corpus])
    stories = f"{counted(len(corpus), 'story')} to {out} and " if corpus else ""
    log.info("Wrote %sthe traces to %s.", stories, _trace_path(out))


def _kept_files(out: Path, traces: Iterable[Mapping[str, Any]]) -> dict[Path, str]:
    folder = out.with_name(f"{out.stem}.files")
    return {
        folder / _file_name(trace["system"]) / f"{_file_name(trace['prompt_id'])}.{name}": contents
        for trace in traces
        for name, contents in trace["kept"].items()
        if _FILE_NAME.fullmatch(name)
    }


def _earlier_files(out: Path) -> set[Path]:
    """The kept files that the earlier traces name. Any other file is the user's."""
    try:
        with _trace_path(out).open("rb") as lines:
            return set(_kept_files(out, map(json.loads, lines)))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()


def _tally_stories(new: Corpus, path: Path) -> Tally:
    """The stories were finished if their traces say so, unless all of them are among the `new`."""
    if (rows := rows_in(path, "text")) is None:
        return UNKNOWN
    is_included = {str(row["text"]) for row in rows} <= {story.text for story in new}
    has_gaps = any(
        row["status"] != "complete" for row in rows_in(_trace_path(path), "status") or ()
    )
    return Tally(len(rows), finished=not (is_included or has_gaps))


def _trace_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.trace.jsonl")


def _file_name(name: str) -> str:
    """A portable file name. The hash separates names that would otherwise collide."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60]
    return name if plain == name else f"{plain}-{digest(name, 6)}"
