"""The files that `generate` reads and writes."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from storyeval.core import InputError, counted
from storyeval.core.files import check_table_path, refuse_overwrite, write_table, write_text
from storyeval.core.signature import digest
from storyeval.corpus import Corpus, Source
from storyeval.corpus.paths import as_path
from storyeval.corpus.tables import read_table
from storyeval.pipeline.generation.result import GenerateResult

log = logging.getLogger(__name__)

_FILE_NAME = re.compile(r"[\w-]+\.\w+")


def files_of(prompts: Source) -> tuple[Path, ...]:
    if isinstance(prompts, str | os.PathLike):
        return (as_path(prompts),)
    return prompts.files if isinstance(prompts, Corpus) else ()


def check_out(out: Path, inputs: Sequence[Path]) -> None:
    check_table_path(out)
    refuse_overwrite(out, inputs)
    refuse_overwrite(_trace_path(out), inputs)


def save(result: GenerateResult, out: Path, *, is_unfinished: bool) -> None:
    """The corpus, if any story is finished, and beside it the traces and the systems' files."""
    corpus = result.corpus
    if (is_unfinished or not corpus) and _holds_other_stories(out, corpus):
        log.info("%s and its traces are still the earlier run's: this one is not finished.", out)
        return
    write_table(_trace_path(out), [each.trace() for each in result.attempts])
    for each in result.attempts:
        folder = out.with_name(f"{out.stem}.files") / _safe(each.system)
        for name, value in each.kept.items():
            if _FILE_NAME.fullmatch(name):
                write_text(folder / f"{_safe(each.prompt.id)}.{name}", value)
    if corpus:
        write_table(out, [story.to_dict() for story in corpus])
    stories = f"{counted(len(corpus), 'story')} to {out} and " if corpus else ""
    log.info("Wrote %sthe traces to %s.", stories, _trace_path(out))


def _holds_other_stories(path: Path, corpus: Corpus) -> bool:
    """An earlier round of the same run holds none, and may be replaced."""
    if not path.exists():
        return False
    try:
        earlier = read_table(path, {"text"}).columns["text"]
    except (InputError, KeyError):
        return True
    return not set(map(str, earlier)) <= {story.text for story in corpus}


def _trace_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.trace.jsonl")


def _safe(name: str) -> str:
    """As a file's name on any system. The hash keeps apart names that would become the same."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60]
    return name if plain == name else f"{plain}-{digest(name, 6)}"
