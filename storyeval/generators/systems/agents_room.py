"""Agents' Room (Huot et al., 2025): planners, then writers, in a fixed order on one scratchpad."""

from collections.abc import Mapping

from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from storyeval.generators.system import System, SystemOptions, Workload
from storyeval.generators.templates import as_paragraphs, render
from storyeval.llm import fenced

PLANNERS = ("conflict", "character", "setting", "plot")
WRITERS = ("exposition", "rising-action", "climax", "falling-action", "resolution")

Scratchpad = Mapping[str, str]
"""Labelled texts in the order written, starting with the prompt."""

_PLAN_WORDS = 1000


def planner_prompt(name: str, scratchpad: Scratchpad, words: int) -> str:
    request = render(f"agents-room.planners.{name}")
    shown = _scratchpad_prompt(scratchpad, words)
    return render("agents-room.plan", context=shown, section=name, request=request)


def writer_prompt(name: str, scratchpad: Scratchpad, words: int, share: int) -> str:
    rules = ["join"] * (name != WRITERS[0]) + ["leave-open"] * (name != WRITERS[-1])
    return render(
        "agents-room.write",
        context=_scratchpad_prompt(scratchpad, words),
        section=name.replace("-", " "),
        share=share,
        purpose=render(f"agents-room.writers.{name}"),
        manner=" ".join(render(f"agents-room.{rule}") for rule in rules),
    )


def finalizer_prompt(scratchpad: Scratchpad, words: int) -> str:
    return render(
        "agents-room.finalize", context=_scratchpad_prompt(scratchpad, words), words=words
    )


def plan_and_write(context: GenerationContext, options: SystemOptions) -> Manuscript:
    return _write(context, _plan(context))


def plan_only(context: GenerationContext, options: SystemOptions) -> Manuscript:
    prompt = finalizer_prompt(_plan(context), context.words)
    return Manuscript(context.write("finalizer", prompt, context.words))


def write_only(context: GenerationContext, options: SystemOptions) -> Manuscript:
    return _write(context, {"prompt": context.prompt})


def _plan(context: GenerationContext) -> dict[str, str]:
    scratchpad = {"prompt": context.prompt}
    for name in PLANNERS:
        scratchpad[name] = context.ask(
            f"planner.{name}", planner_prompt(name, scratchpad, context.words)
        )
    return scratchpad


def _write(context: GenerationContext, scratchpad: dict[str, str]) -> Manuscript:
    share = max(1, context.words // len(WRITERS))
    for name in WRITERS:
        prompt = writer_prompt(name, scratchpad, context.words, share)
        scratchpad[name] = context.write(f"writer.{name}", prompt, share)
    return Manuscript.of(ManuscriptPart(scratchpad[name], scene=name) for name in WRITERS)


def _scratchpad_prompt(scratchpad: Scratchpad, words: int) -> str:
    return render(
        "agents-room.context",
        words=words,
        sections=", ".join(scratchpad),
        scratchpad=as_paragraphs(fenced(label, text) for label, text in scratchpad.items()),
    )


_PLANNING = tuple(f"planner.{name}" for name in PLANNERS)
_WRITING = tuple(f"writer.{name}" for name in WRITERS)

SYSTEMS = (
    System(
        "agents-room",
        "four planners, then five writers, on one scratchpad",
        plan_and_write,
        (*_PLANNING, *_WRITING),
        prompts=("agents-room",),
        estimate=lambda words, _: Workload(9, 8 * _PLAN_WORDS + 2 * words, _PLAN_WORDS + words),
    ),
    System(
        "agents-room-plan",
        "four planners, then one finalizer",
        plan_only,
        (*_PLANNING, "finalizer"),
        prompts=("agents-room",),
        estimate=lambda words, _: Workload(5, 3 * _PLAN_WORDS, _PLAN_WORDS + words),
    ),
    System(
        "agents-room-write",
        "five writers, with no plan",
        write_only,
        _WRITING,
        prompts=("agents-room",),
        estimate=lambda words, _: Workload(5, 750 + 2 * words, words),
    ),
)
