"""StoryWriter (THU-KEG, 2025): events, woven into chapters, written one sub-event at a time.

`_make_plan` turns the prompt into chapters of sub-events, and `write` turns each into prose. The
code picks the next sub-event, and not the model, so that none is repeated.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from storyeval.core import listed
from storyeval.generators.context import GenerationContext, token_limits
from storyeval.generators.manuscript import Manuscript, ManuscriptPart, StoryFailed
from storyeval.generators.replies import AgentReply, Text, read_json, read_prose
from storyeval.generators.system import System, SystemOptions, Workload
from storyeval.generators.templates import as_paragraphs, render
from storyeval.llm import fenced
from storyeval.text.words import count_words

_SUB_EVENTS = 3
_MAX_EVENTS = 50 // _SUB_EVENTS
"""The method allows 50 turns of writing, and no sub-event may be left out."""

_WORDS_PER_EVENT = 900
_PLANNING_TEMPERATURE = 0.5
_UNCOMPRESSED_PASSAGES = 2
_MAX_UNCOMPRESSED_CHARS = 150
_COMPRESSION_RATIO = 0.1
_MIN_SUMMARY_WORDS = 20
_EDITING_TEMPERATURE = 0.2


class StoryWriterOptions(SystemOptions):
    events: int | None = Field(default=None, ge=1, le=_MAX_EVENTS)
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
    events: list[_Event] = Field(min_length=1, max_length=_MAX_EVENTS)


class _Sketch(AgentReply):
    sentences: list[Text] = Field(min_length=1, max_length=_MAX_EVENTS)


class _Verdict(AgentReply):
    reason: str = ""
    coherent: bool


class _Division(AgentReply):
    sub_events: list[Text] = Field(min_length=_SUB_EVENTS, max_length=_SUB_EVENTS)


class Chapter(AgentReply):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: Text
    sub_events: list[Text] = Field(min_length=1)


class _Weaving(AgentReply):
    chapters: list[Chapter]


class _Review(AgentReply):
    reason: str = ""
    strays: bool
    passage: str | None = None

    @model_validator(mode="after")
    def _require_rewrite(self) -> Self:
        if self.strays and not (self.passage or "").strip():
            raise ValueError("a passage that strays must be rewritten")
        return self


@dataclass(frozen=True, slots=True)
class _Plan:
    events: list[str]
    sub_events: dict[str, str]
    """Keyed by number, as in `2.1`."""
    chapters: list[Chapter]

    def as_prompt(self, task: str) -> str:
        chapters = as_paragraphs(
            f"{chapter.title}\n{_lines({n: self.sub_events[n] for n in chapter.sub_events})}"
            for chapter in self.chapters
        )
        outline = _outline_prompt(self.events)
        return render(
            "storywriter.plan", task=task, outline=outline, chapters=fenced("chapters", chapters)
        )


def write(context: GenerationContext, options: StoryWriterOptions) -> Manuscript:
    plan = _make_plan(context, options)
    chapters = [chapter.model_dump() for chapter in plan.chapters]
    context.keep(
        "plan", {"events": plan.events, "sub_events": plan.sub_events, "chapters": chapters}
    )
    order = [
        (f"{place}. {chapter.title}", number)
        for place, chapter in enumerate(plan.chapters, start=1)
        for number in chapter.sub_events
    ]
    share = max(1, context.words // len(order))
    history, passages = _History(context, options), []
    for turn, (chapter, number) in enumerate(order, start=1):
        sub_event = fenced("sub-event", plan.sub_events[number])
        brief = {"plan": plan.as_prompt(context.task), "history": history.as_prompt(sub_event)}
        brief |= {"number": number, "sub_event": sub_event, "share": str(share)}
        place = "first" if turn == 1 else "last" if turn == len(order) else "middle"
        position = render(f"storywriter.position.{place}")
        text = context.write(
            "writer", render("storywriter.write", **brief, position=position), share
        )
        if options.rewrite:
            text = _review(context, text, brief, share)
        history.passages.append(text)
        passages.append(ManuscriptPart(text, scene=number, chapter=chapter))
    return Manuscript.of(passages)


def _event_count(words: int, options: StoryWriterOptions) -> int:
    return options.events or max(2, min(round(words / _WORDS_PER_EVENT), _MAX_EVENTS))


def _make_plan(context: GenerationContext, options: StoryWriterOptions) -> _Plan:
    count = _event_count(context.words, options)
    if options.outline:
        events = _outline(context, count, options.rounds)
    else:
        prompt = render("storywriter.sketch", task=context.task, count=count)
        events = context.ask_json("outliner", prompt, _Sketch).sentences
    numbers = range(1, len(events) + 1)
    divisions = context.gather(lambda number: _divide(context, events, number), numbers)
    sub_events = {
        f"{number}.{place}": text
        for number, division in zip(numbers, divisions, strict=True)
        for place, text in enumerate(division, start=1)
    }
    if options.weave:
        return _Plan(events, sub_events, _weave(context, sub_events, len(events)))
    in_order = [
        Chapter(title=f"Event {n}", sub_events=[f"{n}.{at + 1}" for at in range(_SUB_EVENTS)])
        for n in numbers
    ]
    return _Plan(events, sub_events, in_order)


def _outline(context: GenerationContext, count: int, rounds: int) -> list[str]:
    """The events of the first outline that the validator accepts."""
    task, rejected = {"task": context.task, "words": context.words}, ""
    for _ in range(rounds):
        prompt = render("storywriter.outline", **task, count=count, rejected=rejected)
        events = list(map(str, context.ask_json("outliner", prompt, _Outline).events))
        prompt = render("storywriter.validate", **task, outline=_outline_prompt(events))
        verdict = context.ask_json("validator", prompt, _Verdict)
        if verdict.coherent:
            return events
        context.log("outline rejected", reason=verdict.reason)
        feedback = render(
            "storywriter.rejected", outline=_outline_prompt(events), reason=verdict.reason
        )
        rejected = f"\n\n{feedback}"
    raise StoryFailed(f"validator: no outline was accepted in {rounds} rounds")


def _divide(context: GenerationContext, events: list[str], number: int) -> list[str]:
    share = max(1, context.words // (len(events) * _SUB_EVENTS))
    prompt = render(
        "storywriter.divide",
        task=context.task,
        outline=_outline_prompt(events),
        number=number,
        share=share,
    )
    return context.ask_json(
        "divider", prompt, _Division, temperature=_PLANNING_TEMPERATURE
    ).sub_events


def _weave(context: GenerationContext, sub_events: dict[str, str], count: int) -> list[Chapter]:
    def read_chapters(reply: str) -> list[Chapter]:
        chapters = read_json(reply, _Weaving).chapters
        placed = Counter(number for chapter in chapters for number in chapter.sub_events)
        problems = {
            "left out": [number for number in sub_events if number not in placed],
            "placed twice": [number for number, times in placed.items() if times > 1],
            "not in the list": [number for number in placed if number not in sub_events],
        }
        if found := [f"{kind}: {listed(which, 50)}" for kind, which in problems.items() if which]:
            raise ValueError(f"each sub-event must be placed once ({'; '.join(found)})")
        return chapters

    shown = fenced("sub-events", _lines(sub_events))
    prompt = render("storywriter.weave", task=context.task, sub_events=shown, count=count)
    return context.ask_parsed("weaver", prompt, read_chapters, temperature=_PLANNING_TEMPERATURE)


def _outline_prompt(events: list[str]) -> str:
    return fenced("outline", _lines({f"Event {n}.": text for n, text in enumerate(events, 1)}))


def _lines(numbered: dict[str, str]) -> str:
    return "\n".join(f"{number} {text}" for number, text in numbered.items())


def _review(context: GenerationContext, text: str, brief: dict[str, str], share: int) -> str:
    prompt = render("storywriter.rewrite", **brief, passage=fenced("passage", text))
    settings = token_limits(share) | {"temperature": _EDITING_TEMPERATURE}
    review = context.ask_json("rewriter", prompt, _Review, **settings)
    if not review.strays:
        return text
    context.log("passage rewritten", sub_event=brief["number"], reason=review.reason)
    return read_prose("rewriter", review.passage or "")


class _History:
    """The last two passages whole, and those before them at about a tenth of their length."""

    def __init__(self, context: GenerationContext, options: StoryWriterOptions) -> None:
        self.passages: list[str] = []
        self._context = context
        self._compress = options.compress
        self._summaries: list[str] = []

    def as_prompt(self, sub_event: str) -> str:
        earlier, latest = (
            self.passages[:-_UNCOMPRESSED_PASSAGES],
            self.passages[-_UNCOMPRESSED_PASSAGES:],
        )
        if self._compress == "generic":
            unsummarised = earlier[len(self._summaries) :]
            self._summaries += [self._summarise(text, "generic") for text in unsummarised]
            earlier = self._summaries
        elif self._compress == "tailored" and earlier:
            earlier = [self._summarise(as_paragraphs(earlier), "tailored", sub_event)]
        return render(
            "storywriter.history",
            earlier=fenced("earlier", as_paragraphs(earlier)),
            latest=fenced("latest", as_paragraphs(latest)),
        )

    def _summarise(self, text: str, how: str, sub_event: str = "") -> str:
        if len(text) <= _MAX_UNCOMPRESSED_CHARS:
            return text
        words = max(_MIN_SUMMARY_WORDS, round(count_words(text) * _COMPRESSION_RATIO))
        prompt = render(
            f"storywriter.compress-{how}",
            text=fenced("story", text),
            sub_event=sub_event,
            words=words,
        )
        return self._context.write("compressor", prompt, words, temperature=_EDITING_TEMPERATURE)


def _estimate(words: int, options: StoryWriterOptions) -> Workload:
    events = _event_count(words, options)
    turns, plan = events * _SUB_EVENTS, 150 + 300 * events
    drafts = turns * (1 + options.rewrite)
    history = words // 20 + 2 * words // turns
    reading = (3 + events + drafts) * plan + drafts * history + turns * words // 2
    return Workload(3 + events + drafts + turns - 3, reading, plan + 2 * words + 40 * turns)


SYSTEMS = (
    System(
        "storywriter",
        "an outline of events, woven into chapters and written with a compressed history",
        write,
        ("outliner", "validator", "divider", "weaver", "compressor", "writer", "rewriter"),
        StoryWriterOptions,
        ("storywriter",),
        _estimate,
    ),
)
