"""The three label tables. People, judges and metrics all fill the same ones."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from storyeval.core.failure import Failure
from storyeval.core.notes import Note

if TYPE_CHECKING:
    import pandas as pd

LabelKind = Literal["ratings", "votes", "rankings"]

DEFAULT_CRITERION = "overall"

REQUIRED_COLUMNS: dict[LabelKind, tuple[str, ...]] = {
    "ratings": ("story_id", "score"),
    "votes": ("left", "right", "winner"),
    "rankings": ("group", "system", "rank"),
}
OPTIONAL_COLUMNS: dict[LabelKind, tuple[str, ...]] = {
    "ratings": ("system", "prompt_id", "rater", "criterion", "words", "kind"),
    "votes": (
        *("prompt_id", "rater", "criterion", "left_id", "right_id"),
        *("left_words", "right_words", "pair_id"),
    ),
    "rankings": ("prompt_id", "rater", "criterion"),
}
NUMERIC_COLUMNS = ("score", "rank", "words", "left_words", "right_words")


@dataclass(frozen=True, slots=True, eq=False)
class LabelTable:
    """Ratings, votes or rankings under their standard column names.

    `frame` has the required columns, with no blanks, and always `criterion`. Another optional
    column is there only if the source had it. Ids are text, NUMERIC_COLUMNS are floats, and
    `winner` is `left`, `right` or `tie`. Rows whose label was blank are in `failures` instead.
    """

    kind: LabelKind
    frame: "pd.DataFrame" = field(repr=False)
    source: str = "the table"
    notes: tuple[Note, ...] = ()
    failures: tuple[Failure, ...] = ()
    wide: bool = False
    """The source had a column for each criterion, metric or rater; `frame` has a row a score."""
    unlabelled: "pd.DataFrame | None" = field(default=None, repr=False)
    """The rows whose label was blank, one for each of `failures`, where the source has them."""
