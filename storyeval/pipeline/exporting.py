"""Training data for the generators' agents, made as their papers make it."""

from collections.abc import Iterable, Mapping
from typing import Unpack

from storyeval.core import Failure, Progress, Story, choose, silent
from storyeval.corpus import Source, load
from storyeval.generators import agents_room
from storyeval.generators.backtranslation import as_asked, back_translate
from storyeval.generators.desk import Desk
from storyeval.generators.trace import Event
from storyeval.llm import CallOptions, ModelLike, failures_of, open_session
from storyeval.pipeline.export_premises import export_premises
from storyeval.pipeline.export_result import STAGE, ExportResult, Row, as_turns, with_prompts
from storyeval.pipeline.generating import DEFAULT_WORDS, generate

__all__ = ["ExportResult", "export_backtranslation", "export_preferences", "export_premises"]


def export_backtranslation(
    corpus: Source,
    *,
    model: ModelLike,
    system: str = "agents-room",
    only: Iterable[str] = (),
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """Examples for the agents of an Agents' Room system, worked back from gold stories by `model`.

    `only` keeps some roles, such as `planner` or `writer.climax`.
    """
    known = choose(
        system, {each.name: each for each in agents_room.SYSTEMS}, "system for this export"
    ).roles
    wanted = [only] if isinstance(only, str) else list(only)
    for name in wanted:
        choose(name, dict.fromkeys(n for r in known for n in (r.partition(".")[0], r)), "role")
    roles = [role for role in known if not wanted or {role, role.partition(".")[0]} & {*wanted}]
    stories, failures = with_prompts(load(corpus))
    with open_session(**calls) as session:
        teacher = session.model(model)

        def work(story: Story) -> tuple[list[Row], list[str]]:
            text = story.prose.strip()
            desk = Desk(story.prompt or "", as_asked(text), session, {"": teacher})
            planned = known[0].startswith("planner")
            examples, reasons = back_translate(desk, text, roles, planned=planned)
            about = {"story_id": story.id, "teacher": teacher.name}
            turns = [
                as_turns(e.prompt, completion=e.completion) | {"role": e.role} for e in examples
            ]
            return [row | about for row in turns], reasons

        outcomes = session.map(work, stories, stage=STAGE, progress=progress)
    rows: list[Row] = []
    failures += failures_of([story.id for story in stories], outcomes, STAGE)
    for story, outcome in zip(stories, outcomes, strict=True):
        if isinstance(outcome, tuple):
            rows += outcome[0]
            failures += [Failure(story.id, STAGE, reason) for reason in outcome[1]]
    spent = session.usage, session.pending, session.dry_run, tuple(session.notes)
    return ExportResult("backtranslation", tuple(rows), (), tuple(failures), *spent)


def export_preferences(
    prompts: Source,
    *,
    model: ModelLike,
    judge: ModelLike | None = None,
    system: str = "magnet",
    words: int = DEFAULT_WORDS,
    roles: Mapping[str, ModelLike] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """MAGNET's pairs of a character's better and worse action, from playing each prompt out.

    `system` may carry options, as in `magnet:steps=30`. The `judge` is `model` unless given.
    """
    choose(system.partition(":")[0], {"magnet": None}, "system for this export")
    played = generate(
        prompts,
        model=model,
        systems=[f"{system}:preferences=on"],
        words=words,
        roles={**({"judge": judge} if judge else {}), **(roles or {})},
        seed=seed,
        progress=progress,
        **calls,
    )
    rows, left_out, failures = [], [], list(played.failures)
    # A pair is sound even if its story failed at a later step.
    for attempt in played.attempts:
        for pair in attempt.kept.get("pairs", ()):
            turns = as_turns(pair["prompt"], chosen=pair["chosen"], rejected=pair["rejected"])
            rows.append({"episode": attempt.prompt.id} | pair | turns)
        for event in (step for step in attempt.steps if isinstance(step, Event)):
            turn = f"{attempt.prompt.id}, {event.details.get('character')}"
            if event.name == "no pair":
                left_out.append({"id": turn, "reason": event.details["reason"]})
            elif event.name == "no verdict":
                failures.append(Failure(turn, STAGE, event.details["reason"]))
    spent = played.usage, played.pending, played.dry_run, played.call_notes
    return ExportResult("preferences", tuple(rows), tuple(left_out), tuple(failures), *spent)
