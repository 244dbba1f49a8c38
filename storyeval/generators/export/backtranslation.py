"""Agents' Room's training data: from a gold story, what each agent should have written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from storyeval.generators.agents_room import (
    PLANNERS,
    WRITERS,
    finalizer_prompt,
    planner_prompt,
    writer_prompt,
)
from storyeval.generators.context import GenerationContext, StoryFailed, read_json
from storyeval.generators.system import AgentReply, Text
from storyeval.generators.templates import worded
from storyeval.llm import CallFailed, fenced
from storyeval.text.locate import locate_all
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words

TEACHER = "teacher"

_NOTES_WORDS = 300


@dataclass(frozen=True, slots=True)
class Example:
    """`prompt` is just what the agent is asked when it generates."""

    role: str
    prompt: str
    completion: str


class _Openings(AgentReply):
    exposition: Text
    rising_action: Text
    climax: Text
    falling_action: Text
    resolution: Text


def back_translate(
    desk: GenerationContext, story: str, roles: Collection[str], *, planned: bool
) -> tuple[list[Example], list[str]]:
    """The examples for these roles, and why any are missing. `planned` puts plans on the pad."""
    work = {name: partial(_plan, desk, story, name) for name in PLANNERS if planned}
    if any(role.startswith("writer.") for role in roles):
        work["split"] = partial(_split, desk, story)

    def answer(name: str) -> dict[str, str] | str:
        try:
            return work[name]()
        except (CallFailed, StoryFailed) as failure:
            return str(failure)

    answers = desk.gather(answer, work)
    sections = {k: v for each in answers if isinstance(each, dict) for k, v in each.items()}
    examples = _examples(desk, story, sections, planned=planned)
    return [e for e in examples if e.role in roles], [a for a in answers if isinstance(a, str)]


def _examples(
    desk: GenerationContext, story: str, sections: dict[str, str], *, planned: bool
) -> Iterator[Example]:
    """Up to the first missing section, since every later agent would have read it."""
    scratchpad = {"prompt": desk.prompt}
    for name in PLANNERS if planned else ():
        if name not in sections:
            return
        prompt = planner_prompt(name, scratchpad, desk.words)
        yield Example(f"planner.{name}", prompt, sections[name])
        scratchpad[name] = sections[name]
    yield Example("finalizer", finalizer_prompt(scratchpad, desk.words), story)
    for name in WRITERS if WRITERS[0] in sections else ():
        prompt = writer_prompt(name, scratchpad, desk.words, as_asked(sections[name]))
        yield Example(f"writer.{name}", prompt, sections[name])
        scratchpad[name] = sections[name]


def as_asked(text: str) -> int:
    """The length that someone would have asked for to get this text: its own, to two figures."""
    return int(float(f"{count_words(text):.2g}"))


def _plan(desk: GenerationContext, story: str, name: str) -> dict[str, str]:
    prompt = worded(
        "backtranslation.plan",
        task=desk.task,
        story=fenced("story", story),
        section=name,
        request=worded(f"agents-room.planners.{name}"),
    )
    return {name: desk.write(TEACHER, prompt, _NOTES_WORDS, temperature=0)}


def _split(desk: GenerationContext, story: str) -> dict[str, str]:
    prompt = worded("backtranslation.split", story=fenced("story", story))
    return desk.ask_parsed(TEACHER, prompt, partial(cut, story), temperature=0)


def cut(story: str, reply: str) -> dict[str, str]:
    """The five sections, which hold the whole story. A doubtful quote rejects the split."""
    sentences = sentence_spans(story)
    starts: list[int] = []
    for section, quote in read_json(reply, _Openings):
        places = locate_all(story, quote)
        if not places or (len(places) > 1 and starts):
            problem = "stands more than once in the story" if places else "is not in the story"
            raise ValueError(f"the quote for {section} {problem}")
        starts.append(next(each.start for each in sentences if each.end > places[0].start))
    if any(earlier >= later for earlier, later in pairwise(starts)):
        raise ValueError("the quotes must be five different sentences, in the story's order")
    bounds = pairwise([0, *starts[1:], len(story)])
    return {name: story[a:b].strip() for name, (a, b) in zip(WRITERS, bounds, strict=True)}
