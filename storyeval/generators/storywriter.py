"""StoryWriter (THU-KEG, 2025): events, woven into chapters, written one sub-event at a time.

From the plan to prose. The code, not the model, names the next sub-event, so none repeats.

From a premise to chapters of sub-events.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from storyeval.core import listed
from storyeval.generators.context import (
    GenerationContext,
    StoryFailed,
    as_prose,
    read_json,
    room_for,
)
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from storyeval.generators.system import AgentReply, Options, Size, System, Text
from storyeval.generators.templates import as_paragraphs, worded
from storyeval.llm import fenced
from storyeval.text.words import count_words

SUB_EVENTS = 3
MAX_EVENTS = 50 // SUB_EVENTS
"""The method allows 50 turns of writing, and no sub-event may be left out."""

_WORDS_PER_EVENT = 900
_PLANNING_TEMPERATURE = 0.5


class StoryWriterOptions(Options):
    events: int | None = Field(default=None, ge=1, le=MAX_EVENTS)
    rounds: PositiveInt = 100
    outline: bool = True
    weave: bool = True
    compress: Literal["tailored", "generic", "off"] = "tailored"
    rewrite: bool = True


class _Event(AgentReply):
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


class _Outline(AgentReply):
    events: list[_Event] = Field(min_length=1, max_length=MAX_EVENTS)


class _Sketch(AgentReply):
    sentences: list[Text] = Field(min_length=1, max_length=MAX_EVENTS)


class _Verdict(AgentReply):
    reason: str = ""
    coherent: bool


class _Division(AgentReply):
    sub_events: list[Text] = Field(min_length=SUB_EVENTS, max_length=SUB_EVENTS)


class Chapter(AgentReply):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: Text
    sub_events: list[Text] = Field(min_length=1)


class _Weaving(AgentReply):
    chapters: list[Chapter]


@dataclass(frozen=True, slots=True)
class StoryPlan:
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
    return options.events or max(2, min(round(words / _WORDS_PER_EVENT), MAX_EVENTS))


def make_plan(desk: GenerationContext, options: StoryWriterOptions) -> StoryPlan:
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
        return StoryPlan(events, sub_events, _weave(desk, sub_events, len(events)))
    in_order = [
        Chapter(title=f"Event {n}", sub_events=[f"{n}.{at + 1}" for at in range(SUB_EVENTS)])
        for n in numbers
    ]
    return StoryPlan(events, sub_events, in_order)


def _outline(desk: GenerationContext, count: int, rounds: int) -> list[str]:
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


def _sketch(desk: GenerationContext, count: int) -> list[str]:
    prompt = worded("storywriter.sketch", task=desk.task, count=count)
    return desk.ask_json("outliner", prompt, _Sketch).sentences


def _divide(desk: GenerationContext, events: list[str], number: int) -> list[str]:
    share = max(1, desk.words // (len(events) * SUB_EVENTS))
    prompt = worded(
        "storywriter.divide", task=desk.task, outline=_shown(events), number=number, share=share
    )
    return desk.ask_json("divider", prompt, _Division, temperature=_PLANNING_TEMPERATURE).sub_events


def _weave(desk: GenerationContext, sub_events: dict[str, str], count: int) -> list[Chapter]:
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


_KEPT_WHOLE = 2
_LONGEST_LEFT_ALONE = 150
"""In characters."""
_SHRINK_TO = 0.1
_SHORTEST_SUMMARY = 20
_CAREFUL_TEMPERATURE = 0.2


class _Review(AgentReply):
    reason: str = ""
    strays: bool
    passage: str | None = None

    @model_validator(mode="after")
    def _mends_what_strays(self) -> Self:
        if self.strays and not (self.passage or "").strip():
            raise ValueError("a passage that strays must be rewritten")
        return self


def write(desk: GenerationContext, options: StoryWriterOptions) -> Manuscript:
    plan = make_plan(desk, options)
    chapters = [chapter.model_dump() for chapter in plan.chapters]
    desk.keep("plan", {"events": plan.events, "sub_events": plan.sub_events, "chapters": chapters})
    order = [
        (f"{place}. {chapter.title}", number)
        for place, chapter in enumerate(plan.chapters, start=1)
        for number in chapter.sub_events
    ]
    share = max(1, desk.words // len(order))
    history, passages = _History(desk, options), []
    for turn, (chapter, number) in enumerate(order, start=1):
        sub_event = fenced("sub-event", plan.sub_events[number])
        brief = {"plan": plan.shown(desk.task), "history": history.shown_for(sub_event)}
        brief |= {"number": number, "sub_event": sub_event, "share": str(share)}
        place = "first" if turn == 1 else "last" if turn == len(order) else "middle"
        position = worded(f"storywriter.position.{place}")
        text = desk.write("writer", worded("storywriter.write", **brief, position=position), share)
        if options.rewrite:
            text = _reviewed(desk, text, brief, share)
        history.passages.append(text)
        passages.append(ManuscriptPart(text, scene=number, chapter=chapter))
    return Manuscript.of(passages)


def _reviewed(desk: GenerationContext, text: str, brief: dict[str, str], share: int) -> str:
    prompt = worded("storywriter.rewrite", **brief, passage=fenced("passage", text))
    settings = room_for(share) | {"temperature": _CAREFUL_TEMPERATURE}
    review = desk.ask_json("rewriter", prompt, _Review, **settings)
    if not review.strays:
        return text
    desk.log("passage rewritten", sub_event=brief["number"], reason=review.reason)
    return as_prose("rewriter", review.passage or "")


class _History:
    """The last two passages whole, and those before them at about a tenth of their length."""

    def __init__(self, desk: GenerationContext, options: StoryWriterOptions) -> None:
        self.passages: list[str] = []
        self._desk = desk
        self._compress = options.compress
        self._summaries: list[str] = []

    def shown_for(self, sub_event: str) -> str:
        earlier, latest = self.passages[:-_KEPT_WHOLE], self.passages[-_KEPT_WHOLE:]
        if self._compress == "generic":
            unsummarised = earlier[len(self._summaries) :]
            self._summaries += [self._shrunk(text, "generic") for text in unsummarised]
            earlier = self._summaries
        elif self._compress == "tailored" and earlier:
            earlier = [self._shrunk(as_paragraphs(earlier), "tailored", sub_event)]
        return worded(
            "storywriter.history",
            earlier=fenced("earlier", as_paragraphs(earlier)),
            latest=fenced("latest", as_paragraphs(latest)),
        )

    def _shrunk(self, text: str, how: str, sub_event: str = "") -> str:
        if len(text) <= _LONGEST_LEFT_ALONE:
            return text
        words = max(_SHORTEST_SUMMARY, round(count_words(text) * _SHRINK_TO))
        prompt = worded(
            f"storywriter.compress-{how}",
            text=fenced("story", text),
            sub_event=sub_event,
            words=words,
        )
        return self._desk.write("compressor", prompt, words, temperature=_CAREFUL_TEMPERATURE)


def _size(words: int, options: StoryWriterOptions) -> Size:
    events = event_count(words, options)
    turns, plan = events * SUB_EVENTS, 150 + 300 * events
    drafts = turns * (1 + options.rewrite)
    history = words // 20 + 2 * words // turns
    reading = (3 + events + drafts) * plan + drafts * history + turns * words // 2
    return Size(3 + events + drafts + turns - 3, reading, plan + 2 * words + 40 * turns)


SYSTEMS = (
    System(
        "storywriter",
        "an outline of events, woven into chapters and written with a compressed history",
        write,
        ("outliner", "validator", "divider", "weaver", "compressor", "writer", "rewriter"),
        StoryWriterOptions,
        ("storywriter",),
        _size,
    ),
)
