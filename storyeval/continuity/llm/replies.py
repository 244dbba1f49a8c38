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
    model_validator,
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
Number = Annotated[int | None, WrapValidator(_valid_or_none)]
Kind = Annotated[str, BeforeValidator(_known_kind)]
Sureness = Annotated[Literal["certain", "likely", "arguable", "no"], BeforeValidator(_lower)]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Conflict(Shape):
    """Its first side is the quote `earlier`, or the numbered `note` that the prompt showed."""

    kind: Kind = "event"
    entity: Line
    earlier: str | None = None
    note: Number = None
    later: Line
    claim: Line


class JudgedConflict(Conflict):
    verdict: Sureness


class Conflicts(Shape):
    conflicts: Entries[Conflict]


class JudgedConflicts(Shape):
    conflicts: Entries[JudgedConflict]


class VerifierVerdict(Shape):
    number: int
    verdict: Sureness
    same_as: Number = None


class Verdicts(Shape):
    verdicts: Entries[VerifierVerdict]


class Review(JudgedConflicts):
    """Unusable verdicts are asked for again with excerpts, which costs less than a repair."""

    verdicts: Annotated[Entries[VerifierVerdict] | None, WrapValidator(_valid_or_none)] = None


class FactEntry(Shape):
    attribute: Line
    value: Annotated[Line, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]
    quote: Line
    by: str | None = None
    stance: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, row: Any) -> Any:
        """Facts are asked for as rows, since keys would take a third of the reply."""
        if not isinstance(row, list):
            return row
        marks = row[3] if len(row) > 3 else {}
        named = dict(zip(("attribute", "value", "quote"), row, strict=False))
        return (marks if isinstance(marks, dict) else {"stance": marks}) | named


class EntityEntry(Shape):
    name: Line
    type: str = ""
    aliases: list[str] | None = None
    narrator: bool | None = None
    facts: list[Annotated[FactEntry | None, WrapValidator(_valid_or_none)]] = []


class Ledger(Conflicts):
    entities: Entries[EntityEntry]
