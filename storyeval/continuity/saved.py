"""Reading an earlier result: the `--json` output of a check, or a result in memory."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from storyeval.continuity.result import FORMAT, Document
from storyeval.core import InputError, Result
from storyeval.core.format_versions import check_format
from storyeval.corpus.paths import as_path
from storyeval.formats.decoding import read_text, suffix_of
from storyeval.formats.toml_files import first_problems


class _Passage(BaseModel):
    start: int
    end: int
    line: int
    scene: int
    quote: str
    where: str


class _Canon(BaseModel):
    where: str
    line: int
    quote: str


class _Claim(BaseModel):
    id: str
    kind: str
    entity: str
    evidence: list[_Passage] = Field(min_length=1)


class _Finding(_Claim):
    message: str
    confidence: FiniteFloat
    canon: _Canon | None = None


class _Story(BaseModel):
    id: str
    prompt_id: str | None = None
    findings: list[_Finding] | None
    read_share: FiniteFloat
    ignored: list[str] = []
    unverified: list[_Claim] = []


class _Saved(BaseModel):
    signature: str
    stories: list[_Story]


def saved_result(since: Any) -> Document | None:
    """What a comparison needs of an earlier result; None if `since` is a draft to be checked."""
    document, name = since, "The earlier result"
    if isinstance(since, Result):
        document = since.to_dict()
    elif isinstance(since, str | os.PathLike):
        document, name = _json_in(as_path(since)), str(since)
    is_result = isinstance(document, Mapping) and {"stories", "failures"} <= document.keys()
    if not is_result or hasattr(since, "corpus"):
        return None
    check_format(document.get("format", FORMAT), FORMAT, name)
    try:
        return _Saved.model_validate(document).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(
            f"{name}: this is not the output of check --json ({first_problems(error, 1)}). "
            "Give that, or the earlier draft itself."
        ) from None


def _json_in(path: Path) -> Any:
    """Output that was sent to `old.txt` must not be taken for a story."""
    if suffix_of(path) not in (".json", ".txt", "") or not path.is_file():
        return None
    try:
        return json.loads(read_text(path)[0])
    except (ValueError, RecursionError):
        return None
