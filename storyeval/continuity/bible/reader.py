"""Read canon from a bible file: one that storyeval wrote, or an author's own notes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from storyeval.continuity.bible.build import FORMAT
from storyeval.continuity.bible.canon import Statement
from storyeval.continuity.bible.markdown import parse_notes
from storyeval.core import InputError
from storyeval.core.format_versions import check_format
from storyeval.core.formatting import one_line
from storyeval.core.story import LINE_END
from storyeval.formats.decoding import read_text, suffix_of
from storyeval.formats.toml_files import describe_validation_error

_Line = Annotated[str, AfterValidator(one_line), Field(min_length=1)]


class _Handwritten(BaseModel):
    """A JSON bible may be written by hand, so it needs less than `build.Bible` has."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Fact(_Handwritten):
    attribute: _Line
    value: _Line
    stance: list[str] = []


class _Entity(_Handwritten):
    name: _Line
    aliases: list[_Line] = []
    facts: list[_Fact]

    @field_validator("facts", mode="before")
    @classmethod
    def _from_pairs(cls, facts: Any) -> Any:
        if isinstance(facts, dict):
            return [{"attribute": name, "value": value} for name, value in facts.items()]
        return facts


class _Bible(_Handwritten):
    entities: list[_Entity]


def read_canon(path: Path) -> tuple[Statement, ...]:
    """What a bible marks as negated, supposed, dreamt or remembered is not canon."""
    if suffix_of(path) not in (".json", ".md", ".markdown", ".txt", ""):
        raise InputError(f"{path}: a bible is Markdown, plain text or JSON. Save it as one.")
    text = read_text(path)[0]
    statements = tuple((_parse_json if suffix_of(path) == ".json" else parse_notes)(text, path))
    if not statements:
        raise InputError(
            f"{path}: it states no facts. Write sentences, or lines such as '- eye colour: green' "
            "under a heading such as '## Mara'."
        )
    return statements


def _parse_json(text: str, path: Path) -> Iterator[Statement]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Fix it there.") from None
    if isinstance(document, dict):
        check_format(document.get("format", FORMAT), FORMAT, path)
    try:
        bible = _Bible.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"{path}: {describe_validation_error(error, 1)}. A bible looks like "
            '{"entities": [{"name": "Mara", "facts": {"eye colour": "green"}}]}.'
        ) from None
    text = LINE_END.sub("\n", text)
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
