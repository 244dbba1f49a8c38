"""The run folder: a manifest, each stage's document, and plain tables."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from storyeval.core import InputError, Story
from storyeval.core.files import write_json, write_table
from storyeval.core.format_versions import RUN_FORMAT, check_format
from storyeval.core.version import __version__

log = logging.getLogger(__name__)

Document = dict[str, Any]

FORMAT_VERSION = 1
MANIFEST, STORIES, FAILURES, REPORT = (
    "manifest.json",
    "stories.jsonl",
    "failures.csv",
    "report.html",
)

_STAGING, _READY = ".staging", ".ready"


@dataclass(frozen=True)
class StoredRun:
    """All that a report is drawn from."""

    manifest: Document
    stories: Sequence[Document] = field(repr=False)
    documents: Mapping[str, Document] = field(repr=False)
    """What `--json` prints for each stage that ran."""

    @property
    def failures(self) -> list[Document]:
        every = (failure for each in self.documents.values() for failure in each["failures"])
        return list({tuple(failure.values()): failure for failure in every}.values())

    @property
    def pending(self) -> int:
        return sum(document["pending"] for document in self.documents.values())


def describe_run(
    stories: Sequence[Story],
    documents: Mapping[str, Document],
    inputs: Iterable[Path],
    **about: Any,
) -> StoredRun:
    """`about` goes into the manifest. It may say that a run with nothing pending is unfinished."""
    waits = any(document["pending"] for document in documents.values())
    manifest = _blank_manifest() | {"finished": not waits} | about
    # Names without their folders: a run is made to be shared.
    manifest["inputs"] = [{"name": path.name, "sha256": _sha256(path)} for path in inputs]
    manifest["stages"] = {
        stage: {"signature": document.get("signature")} for stage, document in documents.items()
    }
    return StoredRun(manifest, [story.to_dict() for story in stories], documents)


def claim(folder: Path, inputs: Iterable[Path]) -> None:
    """Make sure, before any work, that a run may be written here."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the run.")
    if (folder / MANIFEST).exists():
        _move_in(folder)
        replaced = {(folder / name).resolve() for name in _read_manifest(folder)["files"]}
        if clash := next((path for path in inputs if path.resolve() in replaced), None):
            raise InputError(f"{clash} is an input and would be overwritten. Use another --out.")
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files and is not a run. Name a new folder.")
    else:
        write_json(folder / MANIFEST, _blank_manifest())


def would_lose_finished(folder: Path, run: StoredRun) -> bool:
    """Whether `run` is unfinished and must leave the finished one in `folder` be. Warns if so."""
    if run.manifest["finished"] or not _read_manifest(folder).get("finished"):
        return False
    log.warning(f"{folder} keeps its earlier run until this one is finished.")
    return True


@contextmanager
def writing(folder: Path, run: StoredRun) -> Iterator[Path]:
    """Give a folder for further files, then move everything into place.

    An earlier run stays whole until every new file has been written. One rename then commits
    the new run, and whoever next opens the folder finishes a move that was cut short.
    """
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        write_table(staging / STORIES, run.stories)
        write_table(staging / FAILURES, run.failures, ("id", "stage", "reason"))
        for stage, document in run.documents.items():
            write_json(staging / f"{stage}.json", document)
        yield staging
        names = sorted(path.name for path in staging.iterdir())
        earlier = set(_read_manifest(folder)["files"])
        if theirs := [name for name in names if name not in earlier and (folder / name).exists()]:
            raise InputError(f"{folder / theirs[0]} is not part of the run. Move it elsewhere.")
        write_json(staging / MANIFEST, run.manifest | {"files": names})
        staging.rename(folder / _READY)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _move_in(folder)


def _move_in(folder: Path) -> None:
    """Put a committed run in the earlier one's place. It may be stopped and repeated anywhere."""
    ready = folder / _READY
    if (ready / MANIFEST).is_file():
        names = _read_manifest(ready)["files"]
        for name in set(_read_manifest(folder)["files"]).difference(names):
            (folder / name).unlink(missing_ok=True)
        for name in [*names, MANIFEST]:
            if (ready / name).exists():
                (ready / name).replace(folder / name)
    with suppress(OSError):
        ready.rmdir()


def add_file(folder: Path, name: str) -> None:
    """Count a file written later as part of the run, so that the next run may replace it."""
    manifest = _read_manifest(folder)
    if name not in manifest["files"]:
        write_json(folder / MANIFEST, manifest | {"files": sorted([*manifest["files"], name])})


def read_run(folder: Path) -> StoredRun:
    _move_in(folder)
    manifest = _read_manifest(folder)
    if not manifest["stages"]:
        raise InputError(f"{folder}: this run never finished. Repeat the command that started it.")
    documents = {stage: _read_document(folder / f"{stage}.json") for stage in manifest["stages"]}
    return StoredRun(manifest, _read(folder / STORIES), documents)


def _blank_manifest() -> Document:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    identity = {"format": RUN_FORMAT, "format_version": FORMAT_VERSION, "storyeval": __version__}
    return identity | {"created": created, "finished": False, "stages": {}, "files": []}


def _read_manifest(folder: Path) -> Document:
    path = folder / MANIFEST
    manifest = _read(path)[0] if path.is_file() else None
    if not isinstance(manifest, dict) or manifest.get("format") != RUN_FORMAT:
        raise InputError(f"{folder} is not a run. Name a folder that `storyeval run` wrote.")
    check_format(manifest.get("format_version"), FORMAT_VERSION, folder)
    files, stages = manifest.get("files"), manifest.get("stages")
    listed = isinstance(files, list) and isinstance(stages, dict)
    if not listed or not all(map(_is_file_name, [*manifest["files"], *manifest["stages"]])):
        raise _damaged(path)
    return manifest


def _is_file_name(name: object) -> bool:
    return isinstance(name, str) and Path(name).name == name and name not in ("", "..")


def _read_document(path: Path) -> Document:
    (document,) = _read(path)
    if not isinstance(document, dict) or not {"failures", "pending"} <= document.keys():
        raise _damaged(path)
    return document


def _read(path: Path) -> list[Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        parts = filter(None, text.split("\n")) if path.suffix == ".jsonl" else [text]
        return [json.loads(part) for part in parts]
    except (OSError, ValueError, RecursionError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Make the run again elsewhere.")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
