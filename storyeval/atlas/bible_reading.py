"""Reading canon from a bible: ours in JSON or Markdown, or an author's own notes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from storyeval.atlas.bible import ALIASES, FORMAT
from storyeval.atlas.canon import Statement
from storyeval.core import InputError
from storyeval.core.wording import one_line
from storyeval.corpus.decoding import read_text, suffix_of
from storyeval.llm.documents import first_problems
from storyeval.text.sentences import sentence_spans

_VERSION = re.compile(r"<!--\s*storyeval bible, format (\d{1,6})\s*-->")
_COMMENT = re.compile(r"(?<!\\)<!--.*?-->", re.DOTALL)
_HEADING = re.compile(r"#{1,6}\s+(.+)")
_BULLET = re.compile(r"(?:[-*+•]|\d+\.)\s+")
_PAIR = re.compile(r"([^:.!?]{1,60}):\s+(.+)")
_STANCE = re.compile(r"\((?:(?:negated|supposed|dreamt|remembered)(?:, )?)+\)$")
_MARKUP = re.compile(r"\\([\\<\[])|\*\*|__")


_Line = Annotated[str, AfterValidator(one_line), Field(min_length=1)]


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Fact(_Shape):
    attribute: _Line
    value: _Line
    stance: list[str] = []


class _Entity(_Shape):
    name: _Line
    aliases: list[_Line] = []
    facts: list[_Fact]

    @field_validator("facts", mode="before")
    @classmethod
    def _from_pairs(cls, facts: Any) -> Any:
        if isinstance(facts, dict):
            return [{"attribute": name, "value": value} for name, value in facts.items()]
        return facts


class _Bible(_Shape):
    entities: list[_Entity]


def read_canon(path: Path) -> tuple[Statement, ...]:
    """What a bible marks as negated, supposed, dreamt or remembered is not canon."""
    if suffix_of(path) not in (".json", ".md", ".markdown", ".txt", ""):
        raise InputError(f"{path}: a bible is Markdown, plain text or JSON. Save it as one.")
    text = read_text(path)[0]
    statements = tuple((_from_json if suffix_of(path) == ".json" else _from_notes)(text, path))
    if not statements:
        raise InputError(
            f"{path}: it states no facts. Write sentences, or lines such as '- eye colour: green' "
            "under a heading such as '## Mara'."
        )
    return statements


def _check_format(version: object, path: Path) -> None:
    if str(version) != str(FORMAT):
        raise InputError(
            f"{path}: its format is {version!r}, and this storyeval reads format {FORMAT}. "
            "Upgrade storyeval."
        )


def _from_json(text: str, path: Path) -> Iterator[Statement]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Mend it there.") from None
    if isinstance(document, dict):
        _check_format(document.get("format", FORMAT), path)
    try:
        bible = _Bible.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"{path}: {first_problems(error, 1)}. A bible looks like "
            '{"entities": [{"name": "Mara", "facts": {"eye colour": "green"}}]}.'
        ) from None
    position, line = 0, 1
    for entity in bible.entities:
        aliases = tuple(entity.aliases)
        for fact in entity.facts:
            # The parser keeps no positions, so each fact is sought after the one before it.
            found = max(
                position, text.find(json.dumps(fact.attribute, ensure_ascii=False), position)
            )
            position, line = found + 1, line + text.count("\n", position, found + 1)
            if not fact.stance:
                said = f"{fact.attribute}: {fact.value}"
                yield Statement(
                    str(path), line, entity.name, said, fact.attribute, fact.value, aliases
                )


def _from_notes(text: str, path: Path) -> Iterator[Statement]:
    if version := _VERSION.search(text):
        _check_format(int(version[1]), path)
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    under = Statement(str(path), 0, "", "")
    for number, block in _blocks(text):
        if heading := _HEADING.fullmatch(block):
            under = Statement(str(path), number, heading[1].strip("# "), "")
        elif (pair := _PAIR.fullmatch(block)) and under.entity:
            attribute, value = pair[1].strip().lower(), pair[2]
            if attribute in (ALIASES, "aliases"):
                under = replace(under, aliases=tuple(re.split(r"\s*[;,]\s*", value)))
            elif not _STANCE.search(value):
                yield replace(under, line=number, quote=block, attribute=attribute, value=value)
        else:
            for sentence in sentence_spans(block):
                yield replace(under, line=number, quote=sentence.of(block))


def _blocks(text: str) -> list[tuple[int, str]]:
    """Each heading, item and paragraph as one line, with its number. Quotations are skipped."""
    blocks: list[tuple[int, str]] = []
    is_open = False
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        line = " ".join(_MARKUP.sub(lambda mark: mark[1] or "", raw).split())
        bullet, heading = _BULLET.match(line), _HEADING.fullmatch(line)
        if not line or line.startswith(">"):
            is_open = False
        elif is_open and not (bullet or heading or _PAIR.fullmatch(line)):
            blocks[-1] = blocks[-1][0], f"{blocks[-1][1]} {line}"
        else:
            blocks.append((number, line[bullet.end() :] if bullet else line))
            is_open = not heading and not _PAIR.fullmatch(blocks[-1][1])
    return blocks
