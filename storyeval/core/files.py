"""Writing text, JSON and tables atomically: a reader never sees a partly written file."""

import csv
import hashlib
import io
import json
import math
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from storyeval.core.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json")

# Spreadsheets run a cell that starts with one of these. A leading apostrophe makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def cache_folder() -> Path:
    """Where downloads and model replies are kept between runs."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("STORYEVAL_CACHE") or user_cache_path("storyeval"))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", errors="replace"))


def write_bytes(path: Path, contents: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            path.write_bytes(contents)
        else:
            _replace(path.resolve(), contents)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot write it ({error.strerror}). Free some space or choose another place."
    )


def _replace(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.part")
    try:
        with temporary.open("wb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def refuse_overwrite(output: Path, inputs: Iterable[str | Path]) -> None:
    """Stop before any work if `output` is one of the files being read."""
    if output.exists() and any(Path(each).exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{output} is an input and would be overwritten. Choose another output.")


def check_writable(path: Path) -> None:
    """Call before slow work, so that a bad output path costs nothing. It leaves nothing behind."""
    try:
        if not path.exists() or path.is_file():
            nearest = next(each for each in path.resolve().parents if each.exists())
            tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(path, error) from None


def shareable(path: str) -> str:
    """A path as it may be stored. One that leads out of the working folder keeps only its name."""
    given = Path(path)
    return given.name if given.is_absolute() or ".." in given.parts else path


def without_folders(text: str, paths: Sequence[Path]) -> str:
    """Shorten each of `paths` in the text by removing the folder that they all share."""
    named = [path for path in paths if str(path) in text]
    if not named:
        return text
    shared = os.path.commonpath([path.absolute().parent for path in paths])
    for path in named:
        text = text.replace(str(path), os.path.relpath(path, shared))
    return text


def to_json_value(value: Any) -> Any:
    """The value in strict JSON's types: NumPy values are converted, NaN and infinity are None."""
    if isinstance(value, Mapping):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if hasattr(value, "tolist"):
        return to_json_value(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def to_json(value: Any, *, indent: int | None = None, ascii_only: bool = False) -> str:
    return json.dumps(to_json_value(value), indent=indent, ensure_ascii=ascii_only, allow_nan=False)


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value, indent=1) + "\n")


def check_table_path(path: Path) -> None:
    """Raise InputError unless a table can be written to this path."""
    check_writable(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'table.csv'}.")
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path}: end a table's name with {', '.join(TABLE_SUFFIXES)}.")


def write_table(path: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """Write rows in the format that the name's ending asks for, `columns` first."""
    check_table_path(path)
    suffix = path.suffix.lower()
    if suffix == ".json":
        write_json(path, rows)
    elif suffix == ".jsonl":
        write_text(path, "".join(to_json(row) + "\n" for row in rows))
    else:
        header = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
        sheet = io.StringIO()
        writer = csv.writer(sheet, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerow(map(_cell, header))
        writer.writerows([_cell(to_json_value(row.get(name))) for name in header] for row in rows)
        write_text(path, sheet.getvalue())


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return to_json(value)
    if not isinstance(value, str):
        return value
    # Readers take a file that holds a NUL for a binary one.
    text = value.replace("\0", "\ufffd")
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_cell(cell: str) -> str:
    """Undo the apostrophe that `write_table` puts before a would-be formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
