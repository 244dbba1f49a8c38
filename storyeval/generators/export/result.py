"""What an export returns. The rows have the columns that TRL's trainers read."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from storyeval.core.records import NotedRecord, Record, Result
from storyeval.llm import Usage

if TYPE_CHECKING:
    import pandas as pd

ExportKind = Literal["backtranslation", "preferences", "premises"]


class TrainingMessage(Record):
    role: Literal["user", "assistant"]
    content: str


Conversation = tuple[TrainingMessage, ...]


def user_turn(text: str) -> Conversation:
    return (TrainingMessage(role="user", content=text),)


def assistant_turn(text: str) -> Conversation:
    return (TrainingMessage(role="assistant", content=text),)


class BacktranslationRow(Record):
    prompt: Conversation
    completion: Conversation
    role: str
    story_id: str
    teacher: str


class PreferenceRow(Record):
    episode: str
    step: int
    character: str
    prompt: Conversation
    chosen: Conversation
    rejected: Conversation
    chosen_rationale: str
    rejected_rationale: str
    judge: str
    chosen_eval: str
    """The critic's verdict on the chosen action, as JSON text."""


class PremiseRow(Record):
    prompt: Conversation
    completion: Conversation
    story_id: str
    system: str


TrainingRow = BacktranslationRow | PreferenceRow | PremiseRow


class LeftOutItem(Record):
    """A story that a filter rejected, or a character's turn that gave no pair."""

    id: str
    reason: str


class ExportResult(NotedRecord, Result):
    kind: ExportKind
    rows: tuple[TrainingRow, ...] = Field(repr=False)
    left_out: tuple[LeftOutItem, ...] = Field(repr=False)
    usage: Usage
    dry_run: bool

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([row.to_dict() for row in self.rows])
