"""From the plan to prose. The code, not the model, names the next sub-event, so none repeats."""

from typing import Self

from pydantic import model_validator

from storyeval.generators.desk import Desk, as_prose, room_for
from storyeval.generators.manuscript import Manuscript, Passage
from storyeval.generators.storywriter.planning import StoryWriterOptions, make_plan
from storyeval.generators.system import Answer
from storyeval.generators.wording import as_paragraphs, worded
from storyeval.llm import fenced
from storyeval.text.words import count_words

_KEPT_WHOLE = 2
_LONGEST_LEFT_ALONE = 150
"""In characters."""
_SHRINK_TO = 0.1
_SHORTEST_SUMMARY = 20
_CAREFUL_TEMPERATURE = 0.2


class _Review(Answer):
    reason: str = ""
    strays: bool
    passage: str | None = None

    @model_validator(mode="after")
    def _mends_what_strays(self) -> Self:
        if self.strays and not (self.passage or "").strip():
            raise ValueError("a passage that strays must be rewritten")
        return self


def write(desk: Desk, options: StoryWriterOptions) -> Manuscript:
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
        passages.append(Passage(text, scene=number, chapter=chapter))
    return Manuscript.of(passages)


def _reviewed(desk: Desk, text: str, brief: dict[str, str], share: int) -> str:
    prompt = worded("storywriter.rewrite", **brief, passage=fenced("passage", text))
    settings = room_for(share) | {"temperature": _CAREFUL_TEMPERATURE}
    review = desk.ask_json("rewriter", prompt, _Review, **settings)
    if not review.strays:
        return text
    desk.log("passage rewritten", sub_event=brief["number"], reason=review.reason)
    return as_prose("rewriter", review.passage or "")


class _History:
    """The last two passages whole, and those before them at about a tenth of their length."""

    def __init__(self, desk: Desk, options: StoryWriterOptions) -> None:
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
