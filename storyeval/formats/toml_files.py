"""Reading the TOML files that users write: judges, panels and rubrics."""

import logging
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from storyeval.core import InputError
from storyeval.core.format_versions import check_format
from storyeval.formats.decoding import encoding_notes, read_text

log = logging.getLogger(__name__)

FORMAT = 1


class TomlModel(BaseModel):
    """Refuses unknown keys, so that a misspelled one cannot silently leave the default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


D = TypeVar("D", bound=TomlModel)


def read_toml(path: Path) -> dict[str, Any]:
    """The file's keys, less `format`, which is checked."""
    text, encoding = read_text(path)
    for note in encoding_notes({str(path): encoding}):
        log.info(note)
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply. Check its brackets.") from None
    check_format(table.pop("format", FORMAT), FORMAT, path)
    return table


def validated(shape: type[D], table: Mapping[str, Any], source: object) -> D:
    try:
        return shape.model_validate(table)
    except ValidationError as error:
        unknown = [each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"]
        if unknown and len(unknown[0]) == 1:
            raise unknown_key(unknown[0][0], shape.model_fields, source) from None
        raise InputError(f"{source}: {describe_validation_error(error)}.") from None


def unknown_key(key: object, known: Iterable[str], source: object) -> InputError:
    return InputError(f"{source}: unknown key {key!r}. Use: {', '.join(known)}.")


def describe_validation_error(error: ValidationError, most: int = 3) -> str:
    """pydantic's first errors on one line, with list items counted from 1 and no values."""
    problems = []
    for each in error.errors()[:most]:
        place = ".".join(str(key + 1 if isinstance(key, int) else key) for key in each["loc"])
        message = each["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
