"""The baselines of Agents' Room (Huot et al., 2025): one call, or two."""

import re
from functools import partial

from storyeval.generators.agents_room import PLANNERS
from storyeval.generators.context import GenerationContext, as_prose, room_for
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.system import Options, Size, System
from storyeval.generators.templates import as_list, worded
from storyeval.llm import fenced

_NOTES_WORDS = 700
_STORY_STARTS = re.compile(r"^[#* \t]*(?:STORY\**:|(?i:story)[*: \t\r]*$)\**", re.MULTILINE)


def single_pass_prompt(prompt: str, words: int) -> str:
    return worded("baselines.single-pass", task=fenced("prompt", prompt), words=words)


def single_pass(desk: GenerationContext, options: Options) -> Manuscript:
    return Manuscript(desk.write("writer", single_pass_prompt(desk.prompt, desk.words), desk.words))


def prepared(how: str, desk: GenerationContext, options: Options) -> Manuscript:
    """Notes and story in one reply. The notes must never pass for a part of the story."""
    preparation = worded(f"baselines.preparation.{how}", questions=_questions())
    prompt = worded("baselines.prepared", task=desk.task, words=desk.words, preparation=preparation)
    story = desk.ask_parsed("writer", prompt, _after_marker, **room_for(desk.words + _NOTES_WORDS))
    return Manuscript(as_prose("writer", story))


def two_stage(desk: GenerationContext, options: Options) -> Manuscript:
    task = {"task": desk.task, "words": desk.words}
    answers = desk.ask("planner", worded("baselines.answers", **task, questions=_questions()))
    prompt = worded("baselines.from-answers", **task, answers=fenced("notes", answers))
    return Manuscript(desk.write("writer", prompt, desk.words))


def _questions() -> str:
    return as_list(worded(f"agents-room.planners.{name}") for name in PLANNERS)


def _after_marker(reply: str) -> str:
    *notes, story = _STORY_STARTS.split(reply)
    if not notes or not story.strip():
        raise ValueError("it needs a line that says only STORY:, with the story after it")
    return story


def _one_call(how: str, summary: str) -> System:
    return System(
        how,
        summary,
        partial(prepared, how),
        ("writer",),
        prompts=("baselines", "agents-room"),
        size=lambda words, _: Size(1, 150, words + _NOTES_WORDS),
    )


SYSTEMS = (
    System(
        "single-pass",
        "the story in one call",
        single_pass,
        ("writer",),
        prompts=("baselines",),
        size=lambda words, _: Size(1, 80, words),
    ),
    _one_call("plan", "an outline, then the story, in one call"),
    _one_call("reflect", "thoughts on the task, then the story, in one call"),
    _one_call("decompose", "the planners' questions answered, then the story, in one call"),
    System(
        "two-stage",
        "one call answers the planners' questions, and another writes",
        two_stage,
        ("planner", "writer"),
        prompts=("baselines", "agents-room"),
        size=lambda words, _: Size(2, 250 + _NOTES_WORDS, words + _NOTES_WORDS),
    ),
)
