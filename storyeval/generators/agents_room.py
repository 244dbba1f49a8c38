"""Agents' Room (Huot et al., 2025): planners, then writers, in a fixed order on one scratchpad."""

from collections.abc import Mapping

from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from storyeval.generators.system import Options, Size, System
from storyeval.generators.templates import as_paragraphs, worded
from storyeval.llm import fenced

PLANNERS = ("conflict", "character", "setting", "plot")
WRITERS = ("exposition", "rising-action", "climax", "falling-action", "resolution")

Scratchpad = Mapping[str, str]
"""Labelled texts in the order written, starting with the prompt."""

_PLAN_WORDS = 1000


def planner_prompt(name: str, scratchpad: Scratchpad, words: int) -> str:
    request = worded(f"agents-room.planners.{name}")
    context = _context(scratchpad, words)
    return worded("agents-room.plan", context=context, section=name, request=request)


def writer_prompt(name: str, scratchpad: Scratchpad, words: int, share: int) -> str:
    rules = ["join"] * (name != WRITERS[0]) + ["leave-open"] * (name != WRITERS[-1])
    return worded(
        "agents-room.write",
        context=_context(scratchpad, words),
        section=name.replace("-", " "),
        share=share,
        purpose=worded(f"agents-room.writers.{name}"),
        manner=" ".join(worded(f"agents-room.{rule}") for rule in rules),
    )


def finalizer_prompt(scratchpad: Scratchpad, words: int) -> str:
    return worded("agents-room.finalize", context=_context(scratchpad, words), words=words)


def plan_and_write(desk: GenerationContext, options: Options) -> Manuscript:
    return _write(desk, _plan(desk))


def plan_only(desk: GenerationContext, options: Options) -> Manuscript:
    prompt = finalizer_prompt(_plan(desk), desk.words)
    return Manuscript(desk.write("finalizer", prompt, desk.words))


def write_only(desk: GenerationContext, options: Options) -> Manuscript:
    return _write(desk, {"prompt": desk.prompt})


def _plan(desk: GenerationContext) -> dict[str, str]:
    scratchpad = {"prompt": desk.prompt}
    for name in PLANNERS:
        scratchpad[name] = desk.ask(f"planner.{name}", planner_prompt(name, scratchpad, desk.words))
    return scratchpad


def _write(desk: GenerationContext, scratchpad: dict[str, str]) -> Manuscript:
    share = max(1, desk.words // len(WRITERS))
    for name in WRITERS:
        prompt = writer_prompt(name, scratchpad, desk.words, share)
        scratchpad[name] = desk.write(f"writer.{name}", prompt, share)
    return Manuscript.of(ManuscriptPart(scratchpad[name], scene=name) for name in WRITERS)


def _context(scratchpad: Scratchpad, words: int) -> str:
    return worded(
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
        size=lambda words, _: Size(9, 8 * _PLAN_WORDS + 2 * words, _PLAN_WORDS + words),
    ),
    System(
        "agents-room-plan",
        "four planners, then one finalizer",
        plan_only,
        (*_PLANNING, "finalizer"),
        prompts=("agents-room",),
        size=lambda words, _: Size(5, 3 * _PLAN_WORDS, _PLAN_WORDS + words),
    ),
    System(
        "agents-room-write",
        "five writers, with no plan",
        write_only,
        _WRITING,
        prompts=("agents-room",),
        size=lambda words, _: Size(5, 750 + 2 * words, words),
    ),
)
