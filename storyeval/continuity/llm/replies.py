"""The shapes of a model's replies. One bad entry costs that entry, not the whole reading."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from storyeval.continuity.findings import KINDS
from storyeval.core.formatting import one_line

CONFIDENCE = {"certain": 0.95, "likely": 0.75, "arguable": 0.6}

T = TypeVar("T")


def _each_or_none(entries: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if not isinstance(entries, list) or not entries:
        return validate(entries)
    kept = []
    for entry in entries:
        try:
            kept += validate([entry])
        except ValidationError:
            kept.append(None)
    # With nothing usable, the format was misunderstood: that calls for a repair.
    return kept if any(kept) else validate(entries)


def _valid_or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _known_kind(value: Any) -> str:
    kind = str(value).strip().lower().replace(" ", "_")
    return kind if kind in KINDS else "event"


Entries = Annotated[list[T | None], WrapValidator(_each_or_none)]
Line = Annotated[str, AfterValidator(one_line), Field(min_length=1)]
Kind = Annotated[str, BeforeValidator(_known_kind)]
Sureness = Annotated[Literal["certain", "likely", "arguable", "no"], BeforeValidator(_lower)]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Allegation(Shape):
    kind: Kind = "event"
    entity: Line
    later: Line
    claim: Line


class Conflict(Allegation):
    earlier: Line


class JudgedConflict(Conflict):
    verdict: Sureness


class NoteConflict(Allegation):
    note: int


class ReadingReply(Shape):
    conflicts: Entries[Conflict]


class DirectReading(Shape):
    conflicts: Entries[JudgedConflict]


class Recollection(Shape):
    conflicts: Entries[NoteConflict]


class EntityEntry(Shape):
    name: Line
    type: str
    aliases: list[str] | None = None
    narrator: bool | None = None


class FactEntry(Shape):
    entity: Line
    attribute: Line
    value: Annotated[Line, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]
    quote: Line
    by: str | None = None
    stance: str | None = None


class RelationEntry(Shape):
    source: Line
    relation: Line
    target: Line
    quote: Line


class Ledger(ReadingReply):
    entities: Entries[EntityEntry]
    facts: Entries[FactEntry]
    relations: Entries[RelationEntry] = Field(default_factory=list)


class VerifierVerdict(Shape):
    number: int
    verdict: Sureness
    same_as: Annotated[int | None, WrapValidator(_valid_or_none)] = None


class Verdicts(Shape):
    verdicts: Entries[VerifierVerdict]
