"""The baselines of Agents' Room (Huot et al., 2025): one call, or two."""

import re
from functools import partial

from storyeval.generators.context import GenerationContext, token_limits
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.replies import read_prose
from storyeval.generators.system import System, SystemOptions, Workload
from storyeval.generators.systems.agents_room import PLANNERS
from storyeval.generators.templates import as_list, render
from storyeval.llm import fenced

_NOTES_WORDS = 700
_STORY_MARKER = re.compile(r"^[#* \t]*(?:STORY\**:|(?i:story)[*: \t\r]*$)\**", re.MULTILINE)


def single_pass_prompt(prompt: str, words: int) -> str:
    return render("baselines.single-pass", task=fenced("prompt", prompt), words=words)


def single_pass(context: GenerationContext, options: SystemOptions) -> Manuscript:
    prompt = single_pass_prompt(context.prompt, context.words)
    return Manuscript(context.write("writer", prompt, context.words))


def notes_then_story(name: str, context: GenerationContext, options: SystemOptions) -> Manuscript:
    """Ask for notes and the story in one reply, and keep only the story."""
    preparation = render(f"baselines.preparation.{name}", questions=_questions())
    prompt = render(
        "baselines.prepared", task=context.task, words=context.words, preparation=preparation
    )
    story = context.ask_parsed(
        "writer", prompt, _after_marker, **token_limits(context.words + _NOTES_WORDS)
    )
    return Manuscript(read_prose("writer", story))


def two_stage(context: GenerationContext, options: SystemOptions) -> Manuscript:
    task = {"task": context.task, "words": context.words}
    answers = context.ask("planner", render("baselines.answers", **task, questions=_questions()))
    prompt = render("baselines.from-answers", **task, answers=fenced("notes", answers))
    return Manuscript(context.write("writer", prompt, context.words))


def _questions() -> str:
    return as_list(render(f"agents-room.planners.{name}") for name in PLANNERS)


def _after_marker(reply: str) -> str:
    *notes, story = _STORY_MARKER.split(reply)
    if not notes or not story.strip():
        raise ValueError("it needs a line that says only STORY:, with the story after it")
    return story


def _one_call(name: str, summary: str) -> System:
    return System(
        name,
        summary,
        partial(notes_then_story, name),
        ("writer",),
        prompts=("baselines", "agents-room"),
        estimate=lambda words, _: Workload(1, 150, words + _NOTES_WORDS),
    )


SYSTEMS = (
    System(
        "single-pass",
        "the story in one call",
        single_pass,
        ("writer",),
        prompts=("baselines",),
        estimate=lambda words, _: Workload(1, 80, words),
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
        estimate=lambda words, _: Workload(2, 250 + _NOTES_WORDS, words + _NOTES_WORDS),
    ),
)
