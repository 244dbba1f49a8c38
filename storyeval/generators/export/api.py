"""`export`: training data for the generators' agents, made as their papers make it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

from storyeval.core import Failure, InputError, Progress, Story, choose, silent
from storyeval.corpus import Source, load
from storyeval.generators import agents_room
from storyeval.generators.api import DEFAULT_WORDS, generate
from storyeval.generators.baselines import single_pass_prompt
from storyeval.generators.context import GenerationContext
from storyeval.generators.export.backtranslation import as_asked, back_translate
from storyeval.generators.export.dataset import STAGE, Dataset, Row, as_turns
from storyeval.generators.export.filters import Filters, least_score, with_prompts
from storyeval.generators.export.result import ExportResult
from storyeval.generators.output import files_of
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import RubricLike, load_rubric
from storyeval.llm import CallOptions, ModelLike, failures_of, open_session


def export_backtranslation(
    corpus: Source,
    *,
    model: ModelLike,
    system: str = "agents-room",
    only: Iterable[str] = (),
    out: Path | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """Examples for the agents of an Agents' Room system, worked back from gold stories by `model`.

    `only` keeps some roles, such as `planner` or `writer.climax`.
    """
    systems = {each.name: each for each in agents_room.SYSTEMS}
    known, wanted = choose(system, systems, "system for this export").roles, set(only)
    for name in wanted:
        choose(name, dict.fromkeys(n for r in known for n in (r.partition(".")[0], r)), "role")
    roles = [role for role in known if not wanted or {role, role.partition(".")[0]} & wanted]
    corpus = load(corpus)
    dataset = Dataset("backtranslation", out, corpus.files)
    stories = with_prompts(corpus, dataset)
    with open_session(**calls) as session:
        teacher = session.model(model)

        def work(story: Story) -> tuple[list[Row], list[str]]:
            text = story.prose.strip()
            desk = GenerationContext(story.prompt or "", as_asked(text), session, {"": teacher})
            planned = known[0].startswith("planner")
            examples, reasons = back_translate(desk, text, roles, planned=planned)
            about = {"story_id": story.id, "teacher": teacher.name}
            turns = [
                as_turns(e.prompt, completion=e.completion) | {"role": e.role} for e in examples
            ]
            return [row | about for row in turns], reasons

        outcomes = session.map(work, stories, stage=STAGE, progress=progress)
    dataset.failures += failures_of([story.id for story in stories], outcomes, STAGE)
    for story, outcome in zip(stories, outcomes, strict=True):
        if isinstance(outcome, tuple):
            dataset.rows += outcome[0]
            dataset.failures += [Failure(story.id, STAGE, reason) for reason in outcome[1]]
    return dataset.finish(session)


def export_preferences(
    prompts: Source,
    *,
    model: ModelLike,
    judge: ModelLike | None = None,
    system: str = "magnet",
    words: int = DEFAULT_WORDS,
    roles: Mapping[str, ModelLike] | None = None,
    columns: Mapping[str, str] | None = None,
    out: Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """MAGNET's pairs of a character's better and worse action, from playing each prompt out.

    `system` may carry options, as in `magnet:steps=30`. The `judge` is `model` unless given.
    """
    choose(system.partition(":")[0], {"magnet": None}, "system for this export")
    dataset = Dataset("preferences", out, files_of(prompts))
    with open_session(**calls) as session:
        played = generate(
            prompts,
            model=model,
            systems=[f"{system}:preferences=on"],
            words=words,
            roles={**({"judge": judge} if judge else {}), **(roles or {})},
            columns=columns,
            seed=seed,
            progress=progress,
            session=session,
        )
    dataset.failures += played.failures
    # A pair is sound even if its story failed at a later step.
    for attempt in played.attempts:
        for pair in attempt.kept.get("pairs", ()):
            turns = as_turns(pair["prompt"], chosen=pair["chosen"], rejected=pair["rejected"])
            dataset.rows.append({"episode": attempt.prompt.id} | pair | turns)
        for event in attempt.events:
            turn = f"{attempt.prompt.id}, {event.details.get('character')}"
            if event.name == "no pair":
                dataset.leave_out(turn, event.details["reason"])
            elif event.name == "no verdict":
                dataset.failures.append(Failure(turn, STAGE, event.details["reason"]))
    return dataset.finish(session)


def export_premises(
    corpus: Source,
    *,
    judge: PanelLike | None = None,
    rubric: RubricLike = "storywriter",
    min_score: float | None = None,
    max_errors: int = 0,
    check_model: ModelLike | None = None,
    out: Path | None = None,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """StoryWriter's premise-to-story examples, from the stories that pass `check` and the `judge`.

    A story needs at most `max_errors` findings, and a mean rating of at least `min_score`, which
    is the middle of the rubric's scale unless given. One that could not be read never passes.
    """
    if not judge and min_score is not None:
        raise InputError("--min-score needs a judge. Add --judge MODEL.")
    chosen = load_rubric(rubric)
    least = least_score(chosen, min_score)
    corpus = load(corpus)
    dataset = Dataset("premises", out, corpus.files)
    with open_session(**calls) as session:
        filters = Filters(dataset, session, progress)
        stories = filters.whole(with_prompts(corpus, dataset))
        stories = stories and filters.consistent(
            stories, check_model, max_errors, jobs=jobs, cache=calls.get("cache")
        )
        if stories and judge:
            stories = filters.well_rated(stories, judge, chosen, least)
    for story in stories:
        text = story.prose.strip()
        turns = as_turns(single_pass_prompt(story.prompt or "", as_asked(text)), completion=text)
        dataset.rows.append(turns | {"story_id": story.id, "system": story.system})
    return dataset.finish(session)
