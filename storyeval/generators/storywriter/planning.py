"""From a premise to chapters of sub-events."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, Field, PositiveInt

from storyeval.core import listed
from storyeval.generators.desk import Desk, StoryFailed, read_json
from storyeval.generators.system import Answer, Options, Text
from storyeval.generators.wording import as_paragraphs, worded
from storyeval.llm import fenced

SUB_EVENTS = 3
MOST_EVENTS = 50 // SUB_EVENTS
"""The method allows 50 turns of writing, and no sub-event may be left out."""

_WORDS_PER_EVENT = 900
_PLANNING_TEMPERATURE = 0.5


class StoryWriterOptions(Options):
    events: int | None = Field(default=None, ge=1, le=MOST_EVENTS)
    rounds: PositiveInt = 100
    outline: bool = True
    weave: bool = True
    compress: Literal["tailored", "generic", "off"] = "tailored"
    rewrite: bool = True


class _Event(Answer):
    setting: Text
    characters: Text | list[Text]
    action: Text
    conflict: Text
    twist: Text

    def __str__(self) -> str:
        return " ".join(
            f"{name.capitalize()}: {', '.join(value) if isinstance(value, list) else value}"
            for name, value in self
        )


class _Outline(Answer):
    events: list[_Event] = Field(min_length=1, max_length=MOST_EVENTS)


class _Sketch(Answer):
    sentences: list[Text] = Field(min_length=1, max_length=MOST_EVENTS)


class _Verdict(Answer):
    reason: str = ""
    coherent: bool


class _Division(Answer):
    sub_events: list[Text] = Field(min_length=SUB_EVENTS, max_length=SUB_EVENTS)


class Chapter(Answer):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: Text
    sub_events: list[Text] = Field(min_length=1)


class _Weaving(Answer):
    chapters: list[Chapter]


@dataclass(frozen=True, slots=True)
class Plan:
    events: list[str]
    sub_events: dict[str, str]
    """By number, as in `2.1`."""
    chapters: list[Chapter]

    def shown(self, task: str) -> str:
        chapters = as_paragraphs(
            f"{chapter.title}\n{_lines({n: self.sub_events[n] for n in chapter.sub_events})}"
            for chapter in self.chapters
        )
        outline = _shown(self.events)
        return worded(
            "storywriter.plan", task=task, outline=outline, chapters=fenced("chapters", chapters)
        )


def event_count(words: int, options: StoryWriterOptions) -> int:
    return options.events or max(2, min(round(words / _WORDS_PER_EVENT), MOST_EVENTS))


def make_plan(desk: Desk, options: StoryWriterOptions) -> Plan:
    count = event_count(desk.words, options)
    events = _outline(desk, count, options.rounds) if options.outline else _sketch(desk, count)
    numbers = range(1, len(events) + 1)
    divisions = desk.gather(lambda number: _divide(desk, events, number), numbers)
    sub_events = {
        f"{number}.{place}": text
        for number, division in zip(numbers, divisions, strict=True)
        for place, text in enumerate(division, start=1)
    }
    if options.weave:
        return Plan(events, sub_events, _weave(desk, sub_events, len(events)))
    in_order = [
        Chapter(title=f"Event {n}", sub_events=[f"{n}.{at + 1}" for at in range(SUB_EVENTS)])
        for n in numbers
    ]
    return Plan(events, sub_events, in_order)


def _outline(desk: Desk, count: int, rounds: int) -> list[str]:
    """The first outline that the validator accepts. Nothing is kept from the others."""
    task, rejected = {"task": desk.task, "words": desk.words}, ""
    for _ in range(rounds):
        prompt = worded("storywriter.outline", **task, count=count, rejected=rejected)
        events = list(map(str, desk.ask_json("outliner", prompt, _Outline).events))
        prompt = worded("storywriter.validate", **task, outline=_shown(events))
        verdict = desk.ask_json("validator", prompt, _Verdict)
        if verdict.coherent:
            return events
        desk.log("outline rejected", reason=verdict.reason)
        fault = worded("storywriter.rejected", outline=_shown(events), reason=verdict.reason)
        rejected = f"\n\n{fault}"
    raise StoryFailed(f"validator: no outline was accepted in {rounds} rounds")


def _sketch(desk: Desk, count: int) -> list[str]:
    prompt = worded("storywriter.sketch", task=desk.task, count=count)
    return desk.ask_json("outliner", prompt, _Sketch).sentences


def _divide(desk: Desk, events: list[str], number: int) -> list[str]:
    share = max(1, desk.words // (len(events) * SUB_EVENTS))
    prompt = worded(
        "storywriter.divide", task=desk.task, outline=_shown(events), number=number, share=share
    )
    return desk.ask_json("divider", prompt, _Division, temperature=_PLANNING_TEMPERATURE).sub_events


def _weave(desk: Desk, sub_events: dict[str, str], count: int) -> list[Chapter]:
    def placing_each_once(reply: str) -> list[Chapter]:
        chapters = read_json(reply, _Weaving).chapters
        placed = Counter(number for chapter in chapters for number in chapter.sub_events)
        faults = {
            "left out": [number for number in sub_events if number not in placed],
            "placed twice": [number for number, times in placed.items() if times > 1],
            "not in the list": [number for number in placed if number not in sub_events],
        }
        if found := [f"{fault}: {listed(which, 50)}" for fault, which in faults.items() if which]:
            raise ValueError(f"each sub-event must be placed once ({'; '.join(found)})")
        return chapters

    shown = fenced("sub-events", _lines(sub_events))
    prompt = worded("storywriter.weave", task=desk.task, sub_events=shown, count=count)
    return desk.ask_parsed("weaver", prompt, placing_each_once, temperature=_PLANNING_TEMPERATURE)


def _shown(events: list[str]) -> str:
    return fenced("outline", _lines({f"Event {n}.": text for n, text in enumerate(events, 1)}))


def _lines(numbered: dict[str, str]) -> str:
    return "\n".join(f"{number} {text}" for number, text in numbered.items())
