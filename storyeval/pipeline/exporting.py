"""Training data for the generators' agents, made as their papers make it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Unpack

from storyeval.core import Failure, InputError, Progress, Story, choose, listed, silent
from storyeval.corpus import Corpus, Source, load
from storyeval.generators import agents_room
from storyeval.generators.backtranslation import as_asked, back_translate
from storyeval.generators.baselines import single_pass_prompt
from storyeval.generators.desk import Desk
from storyeval.generators.prose import is_refusal
from storyeval.generators.trace import Event
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import Rubric, RubricLike, load_rubric
from storyeval.llm import CallOptions, ModelLike, failures_of, open_session
from storyeval.pipeline import judging
from storyeval.pipeline.checking import check
from storyeval.pipeline.export_result import ExportResult, Row, as_turns
from storyeval.pipeline.generating import DEFAULT_WORDS, generate
from storyeval.pipeline.scoring import score

__all__ = ["ExportResult", "export_backtranslation", "export_preferences", "export_premises"]

_STAGE = "export"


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
    stories, failures = _with_prompts(load(corpus))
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

        outcomes = session.map(work, stories, stage=_STAGE, progress=progress)
    rows: list[Row] = []
    failures += failures_of([story.id for story in stories], outcomes, _STAGE)
    for story, outcome in zip(stories, outcomes, strict=True):
        if isinstance(outcome, tuple):
            rows += outcome[0]
            failures += [Failure(story.id, _STAGE, reason) for reason in outcome[1]]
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
                failures.append(Failure(turn, _STAGE, event.details["reason"]))
    spent = played.usage, played.pending, played.dry_run, played.call_notes
    return ExportResult("preferences", tuple(rows), tuple(left_out), tuple(failures), *spent)


def export_premises(
    corpus: Source,
    *,
    judge: PanelLike | None = None,
    rubric: RubricLike = "storywriter",
    min_score: float | None = None,
    max_errors: int = 0,
    check_model: ModelLike | None = None,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> ExportResult:
    """Premise-to-story examples, from the whole stories that pass `check` and the `judge`.

    A story needs at most `max_errors` findings, and a mean rating of at least `min_score`, which
    is the middle of the rubric's scale unless given. One that could not be read never passes.
    """
    if judge is None and min_score is not None:
        raise InputError("--min-score needs a judge. Add --judge MODEL.")
    chosen = load_rubric(rubric)
    least = _least_score(chosen, min_score)
    stories, failures = _with_prompts(load(corpus))
    reasons = _unfinished(stories)
    with open_session(**calls) as session:
        passed = [story for story in stories if story.id not in reasons]
        if passed:
            checked = check(
                Corpus(tuple(passed)),
                model=check_model,
                jobs=jobs,
                progress=progress,
                session=session,
            )
            failures += checked.failures
            whole = [
                each for each in checked.stories if each.read_share == 1 and not each.unverified
            ]
            faulty = (each for each in whole if len(each.findings or ()) > max_errors)
            reasons |= {each.story.id: "continuity errors" for each in faulty}
            passed = [each.story for each in whole if each.story.id not in reasons]
        if passed and judge is not None:
            rated = judging.judge(
                Corpus(tuple(passed)),
                model=judge,
                rubric=chosen,
                progress=progress,
                session=session,
            )
            failures += rated.failures
            means = _mean_scores(rated)
            reasons |= {name: f"rated below {least:g}" for name in means if means[name] < least}
            passed = [story for story in passed if story.id in means and story.id not in reasons]
    left_out = tuple({"id": name, "reason": reason} for name, reason in reasons.items())
    spent = session.usage, session.pending, session.dry_run, tuple(session.notes)
    rows = tuple(map(_premise_row, passed))
    return ExportResult("premises", rows, left_out, tuple(failures), *spent)


def _with_prompts(corpus: Corpus) -> tuple[list[Story], list[Failure]]:
    if not any(story.prompt for story in corpus):
        raise InputError(
            f"{listed(map(str, corpus.files), 2) or 'The corpus'}: the stories have no prompts. "
            "Add a prompt column, or say which it is with --column prompt=NAME."
        )
    reasons = {s.id: s.unreadable or (None if s.prompt else "it has no prompt") for s in corpus}
    failures = [Failure(name, _STAGE, reason) for name, reason in reasons.items() if reason]
    return [story for story in corpus if not reasons[story.id]], failures


def _least_score(rubric: Rubric, given: float | None) -> float:
    if rubric.kind != "rating":
        raise InputError(f"The rubric {rubric.name!r} gives no ratings. Use one like storywriter.")
    low, high = rubric.scale if isinstance(rubric.scale, tuple) else (0, 1)
    if given is not None and not low <= given <= high:
        raise InputError(f"--min-score must be on the scale of {rubric.name}, {low} to {high}.")
    return (low + high) / 2 if given is None else given


def _unfinished(stories: Sequence[Story]) -> dict[str, str]:
    if not stories:
        return {}
    scored = score(Corpus(tuple(stories)), metrics=["cut_off"]).to_dict()["stories"]
    refusals = {story.id: "a refusal" for story in stories if is_refusal(story.prose)}
    return {row["id"]: "cut off" for row in scored if row["cut_off"]} | refusals


def _mean_scores(rated: judging.JudgeResult) -> dict[str, float]:
    """Only for stories that every judge rated, so that no judge's failure helps a story."""
    rows = defaultdict(list)
    for row in rated.ratings:
        rows[row["story_id"]].append(row)
    return {
        name: fmean(row["score"] for row in own)
        for name, own in rows.items()
        if {row["rater"] for row in own} == set(rated.judges)
    }


def _premise_row(story: Story) -> Row:
    text = story.prose.strip()
    turns = as_turns(single_pass_prompt(story.prompt or "", as_asked(text)), completion=text)
    return turns | {"story_id": story.id, "system": story.system}
