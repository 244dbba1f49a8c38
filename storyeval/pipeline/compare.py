"""`compare`: generate with several systems, then run every stage on their stories.

What `compare` reads: the prompts, and the user's own stories matched to them.

What a reader of a comparison must know before trusting it.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from storyeval.core import InputError, Progress, Story, choose, counted, listed, silent
from storyeval.core.files import write_table
from storyeval.corpus import Corpus, Source, load
from storyeval.corpus.ids import prompt_id_of
from storyeval.corpus.prompts import PROMPT_COLUMNS, WritingPrompt, load_prompts
from storyeval.generators.api import DEFAULT_WORDS, generate
from storyeval.generators.comparison import CompareResult
from storyeval.generators.configs import choose_systems
from storyeval.generators.output import files_of
from storyeval.generators.result import GenerateResult
from storyeval.judges import api as judging
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.judges.rubric import RubricLike
from storyeval.llm import CallOptions, ModelLike, Session, open_session
from storyeval.pipeline.plan import RunOptions
from storyeval.pipeline.run import RunResult, carry_out
from storyeval.pipeline.stages import Stages
from storyeval.runs import folder

_FEW_PROMPTS = 20


def caveats(written: GenerateResult, judges: Sequence[str], fitted: Sequence[str]) -> Iterator[str]:
    """`fitted` are the systems whose stories were revised against the check that then ran."""
    writers = sorted({call.model for each in written.attempts for call in each.calls})
    prompts = len({each.prompt.id for each in written.attempts})
    judged = f" and judged by {listed(judges)}" if judges else ""
    yield (
        f"The generated stories were written by {listed(writers or [written.model])}"
        f"{judged}: {counted(prompts, 'prompt')}, at about {written.words:,} words."
        + (" So small a sample shows only large differences." if prompts < _FEW_PROMPTS else "")
    )
    if set(judges) & set(writers):
        yield "The judge is also a writer, and models tend to favour their own prose."
    if failed := [row["system"] for row in written.systems if row["failed"]]:
        yield f"Only finished stories are compared, which may flatter {listed(failed)}."
    if fitted:
        yield (
            f"The stories of {listed(fitted)} were revised against the offline check, "
            "so that check understates their errors."
        )
    yield from written.notes


def read_inputs(
    prompts: Source, corpus: Source | None, columns: Mapping[str, str], systems: Sequence[str]
) -> tuple[Sequence[WritingPrompt], Corpus]:
    """Of `columns`, those that a table of prompts can have are its, and the rest the corpus's."""
    if corpus is None:
        return load_prompts(prompts, columns=columns), Corpus(())
    theirs = {name: header for name, header in columns.items() if name not in PROMPT_COLUMNS}
    loaded = load_prompts(prompts, columns={n: h for n, h in columns.items() if n not in theirs})
    return loaded, _entered(load(corpus, columns=theirs), loaded, systems)


def _entered(own: Corpus, prompts: Sequence[WritingPrompt], systems: Sequence[str]) -> Corpus:
    """The user's stories for these prompts: found by the prompt's text, or else by its id."""
    if clash := next((name for name in own.systems if name in systems), None):
        raise InputError(
            f"The corpus has a system named {clash!r}, like one that is to be run. "
            "Rename it, as in --corpus mine=FILE, or leave it out of --systems."
        )
    by_id = {prompt.id: prompt for prompt in prompts}
    by_text = {prompt_id_of(prompt.text): prompt for prompt in prompts}
    stories = []
    for story in own:
        prompt = by_id.get(story.prompt_id or "")
        if story.prompt and not (
            prompt and prompt_id_of(prompt.text) == prompt_id_of(story.prompt)
        ):
            prompt = by_text.get(prompt_id_of(story.prompt))
        if prompt is not None:
            reference = story.reference or prompt.reference
            stories.append(
                replace(story, prompt_id=prompt.id, prompt=prompt.text, reference=reference)
            )
    if not stories:
        raise InputError(
            "No story in the corpus is for one of these prompts. "
            "Give it a prompt column with the same texts, or the same prompt_id."
        )
    notes = own.notes
    if others := len(own) - len(stories):
        notes += (f"Warning: left out {counted(others, 'story')} written for other prompts.",)
    return replace(own, stories=tuple(stories), notes=notes)


log = logging.getLogger(__name__)

DEFAULT_SYSTEMS = ("single-pass", "agents-room", "storywriter", "magnet", "ibsen")
TRACES = "traces.jsonl"


def compare(
    prompts: Source,
    out: str | os.PathLike[str],
    *,
    model: ModelLike,
    judge: PanelLike | None = None,
    systems: str | Iterable[str] = DEFAULT_SYSTEMS,
    corpus: Source | None = None,
    columns: Mapping[str, str] | None = None,
    words: int = DEFAULT_WORDS,
    roles: Mapping[str, ModelLike] | None = None,
    revise: bool = False,
    rubric: RubricLike | None = None,
    check_model: ModelLike | None = None,
    skip: Iterable[str] = (),
    options: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> RunResult:
    """Have `systems` write for the prompts, then score, check, judge and rank them into `out`.

    `corpus` enters stories written elsewhere for the same prompts. The other keywords are those
    of `generate` and `run`. To go on after an interruption or a batch round, call it again.
    """
    plan = RunOptions(
        judge=judge,
        rubric=rubric,
        check_model=check_model,
        skip=tuple(skip),
        options=options or {},
        seed=seed,
        jobs=jobs,
        progress=progress,
        scheduler=scheduler,
    )
    entrants = choose_systems(systems, roles or {}, revise=revise)
    names, out = [each.name for each in entrants], Path(out)
    loaded, own = read_inputs(prompts, corpus, columns or {}, names)
    files = (*own.files, *files_of(prompts))
    if not calls.get("dry_run"):
        folder.claim(out, files)
    with open_session(**calls) as session:
        judges = _checked_judges(plan, session, [*names, *own.systems])
        written = generate(
            loaded,
            model=model,
            systems=names,
            words=words,
            roles=roles,
            revise=revise,
            seed=seed,
            progress=progress,
            session=session,
        )
        stories = replace(own, stories=(*written.corpus, *own), files=files)
        if session.dry_run:
            return _estimate(plan, written, stories, out, session)
        if session.is_unfinished or _has_nothing_to_compare(plan, written, stories):
            result = _save_unfinished(written, stories, out)
        else:
            is_offline = check_model is None and plan.wants("check")
            fitted = [each.name for each in entrants if each.options.revise and is_offline]
            result = carry_out(
                plan,
                stories,
                out,
                {"session": session, "replay": calls.get("replay"), "cache": calls.get("cache")},
                title=f"{counted(len(stories.systems), 'story generator')} compared",
                caveats=caveats(written, judges, fitted),
                extend=lambda done: {
                    "generate": written,
                    "compare": CompareResult.of(written, own, done),
                },
                write_more=partial(_write_traces, written),
            )
    for note in session.notes:
        if note not in result.summary:
            log.info(note)
    return result


def _checked_judges(plan: RunOptions, session: Session, systems: Sequence[str]) -> list[str]:
    """Try the later stages' settings, so that a slip in them is not found after the writing."""
    Stages(plan, Corpus(()))
    if plan.check_model is not None:
        session.model(plan.check_model)
    if not (plan.judge and plan.wants("judge")):
        return []
    if _judges_pairs(plan) and len(systems) < 2:
        raise InputError(
            "One system has nothing to be compared with. Name more in --systems, add --corpus, "
            "or rate each story alone with --rubric."
        )
    if (baseline := plan.options.get("judge", {}).get("baseline")) is not None:
        choose(baseline, dict.fromkeys(systems), "system")
    return [each.name for each in open_panel(session, plan.judge).judges]


def _judges_pairs(plan: RunOptions) -> bool:
    if not (plan.judge and plan.wants("judge")):
        return False
    given = plan.options.get("judge", {})
    rubric = judging.settle_rubric(given.get("rubric") or plan.rubric, given.get("criteria", ()))
    return rubric.kind == "pairwise"


def _has_nothing_to_compare(plan: RunOptions, written: GenerateResult, stories: Corpus) -> bool:
    """Every story failed, or so many that the judge would have no pair."""
    if not written.corpus:
        return True
    if not _judges_pairs(plan):
        return False
    baseline = plan.options.get("judge", {}).get("baseline")
    rivals = defaultdict(set)
    for story in stories:
        rivals[story.prompt_id].add(story.system)
    return not any(len(met) > 1 and baseline in (None, *met) for met in rivals.values())


def _save_unfinished(written: GenerateResult, stories: Corpus, out: Path) -> RunResult:
    """Nothing is judged until the writing ends: the quickest systems would meet only each other."""
    done = f"{len(written.corpus):,} of {counted(len(written.attempts), 'story')}"
    summary = (f"Finished {done}, so nothing has been compared yet.", *written.notes)
    about = {"title": "An unfinished comparison", "corpus": stories.describe(), "caveats": summary}
    documents = {"generate": written.to_dict()}
    stored = folder.describe_run(stories, documents, stories.files, **about, finished=False)
    if folder.would_lose_finished(out, stored):
        return RunResult(None, None, summary, {"generate": written}, stored)
    with folder.writing(out, stored) as staging:
        _write_traces(written, staging)
    return RunResult(out, None, summary, {"generate": written}, stored)


def _write_traces(written: GenerateResult, staging: Path) -> None:
    write_table(staging / TRACES, [each.trace() for each in written.attempts])


def _estimate(
    plan: RunOptions, written: GenerateResult, stories: Corpus, out: Path, session: Session
) -> RunResult:
    """The later stages are costed on filler of the right length, in place of unwritten stories."""
    filler = " ".join(["story"] * written.words)
    unwritten = (
        Story(each.id, f"{each.id} {filler}.", each.system, each.prompt.id, each.prompt.text)
        for each in written.attempts
        if each.status == "pending"
    )
    whole = replace(stories, stories=(*stories, *unwritten))
    calls: CallOptions = {"session": session, "dry_run": True}
    result = carry_out(plan, whole, out, calls, extend=lambda _: {"generate": written})
    return replace(result, summary=(f"This would take roughly {session.usage.describe()}.",))
