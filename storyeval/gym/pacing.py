"""Three defences against a story that stalls: rising pressure, signs of stagnation, a guard."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from storyeval.core import counted, listed
from storyeval.gym.memory import StoryState
from storyeval.gym.messages import Said, script
from storyeval.gym.steps import Log, salvage
from storyeval.gym.templates import quoted, to_storyteller, word_lists, wording
from storyeval.llm import Model, fill
from storyeval.text.words import words

_CHOICE_WINDOW, _WORD_WINDOW, _PLOT_WINDOW = 8, 6, 10
_STOCK_WORDS = 3


@dataclass(frozen=True, slots=True)
class Mode:
    """Thresholds, in units of `messages_a_unit` messages."""

    messages_a_unit: int
    accelerate: int
    prepare: int
    require: int
    endgame: int
    turns_then: int
    guard: int
    waits_for_scene_change: bool
    asks_model: bool


MODES = {
    "benchmark": Mode(2, 4, 6, 7, 16, 3, guard=6, waits_for_scene_change=True, asks_model=False),
    "ordinary": Mode(1, 10, 13, 15, 30, 5, guard=12, waits_for_scene_change=False, asks_model=True),
}


class _Progress(BaseModel):
    advanced: bool | None = None


@dataclass(frozen=True, slots=True)
class Pace:
    level: str
    turns_left: int | None
    stagnation: tuple[str, ...]

    def __str__(self) -> str:
        texts = wording()["pacing"]
        lines = [fill(texts[self.level], left=counted(self.turns_left or 0, "passage"))]
        if self.stagnation:
            lines.append(fill(texts["stagnant"], signs="; ".join(self.stagnation)))
        return "\n".join(lines)


@dataclass(slots=True)
class Pacer:
    mode: Mode
    last_turn: int | None
    """The turn limit, until the story's own endgame brings it forward."""

    def pace(self, model: Model, messages: Sequence[Said], state: StoryState, log: Log) -> Pace:
        """Call once the user has spoken. The guard may fill `state`."""
        mode, count = self.mode, len(messages) // self.mode.messages_a_unit
        if count >= mode.endgame and (state.scene_changes or not mode.waits_for_scene_change):
            latest = log.turn + mode.turns_then
            self.last_turn = min(self.last_turn or latest, latest)
        # A turn limit gets an endgame too, or a short episode would be judged with no ending.
        left = None if self.last_turn is None else self.last_turn - log.turn
        signs = list(stagnation(messages))
        if mode.asks_model and len(messages) >= _PLOT_WINDOW and _has_stalled(model, messages, log):
            signs.append("the plot has not moved")
        pace = Pace(self._level(count, left), left, tuple(signs))
        guarded = _guard(state) if count >= mode.guard else []
        log.note(
            "pacing",
            count=count,
            level=pace.level,
            turns_left=left,
            stagnation=signs,
            guard=guarded,
        )
        return pace

    def _level(self, count: int, left: int | None) -> str:
        mode = self.mode
        if left is not None and left <= mode.turns_then:
            return "endgame" if left else "conclude"
        levels = {"require": mode.require, "prepare": mode.prepare, "accelerate": mode.accelerate}
        return next((level for level, least in levels.items() if count >= least), "steady")


def stagnation(messages: Sequence[Said]) -> Iterator[str]:
    picks = Counter(tuple(words(m.picked)) for m in messages[-_CHOICE_WINDOW:] if m.picked)
    if any(times > 1 for times in picks.values()):
        yield "the same choice has come round again"
    stock = set(word_lists()["stock"])
    replies = (m.content for m in messages[-_WORD_WINDOW:] if m.role == "assistant")
    used = Counter(word for reply in replies for word in stock.intersection(words(reply)))
    recurring = sorted(word for word, times in used.items() if times > 1)
    if len(recurring) >= _STOCK_WORDS:
        yield f"the words {listed(recurring)} keep recurring"


def _has_stalled(model: Model, messages: Sequence[Said], log: Log) -> bool:
    recent = quoted(script(messages[-_PLOT_WINDOW:]))
    step = log.ask(model, "progress check", to_storyteller("advanced", recent=recent))
    return salvage(step, _Progress, "advanced").value.advanced is False


def _guard(state: StoryState) -> list[str]:
    """Give a story that still has no reveal, aim or stakes a stock one to write towards."""
    stock = wording()["stock"]
    fills = {
        "turning_point": stock["turning_point"],
        "goal": stock["goal"],
        "tensions": [stock["tension"]],
    }
    empty = [name for name in fills if not getattr(state, name)]
    for name in empty:
        setattr(state, name, fills[name])
    return empty
