"""`authorship`: how well authors can be told apart, where they change, and what that costs."""

import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from storyeval.authorship.changes import Locator, track_record
from storyeval.authorship.handoffs import Joins, continuity_at_handoffs, flow_rubric
from storyeval.authorship.methods import DEFAULT_ENCODER, StyleSvm, methods_named
from storyeval.authorship.parts import CONTEXT_WORDS, PASSAGE_WORDS, Authored
from storyeval.authorship.reading import Windows
from storyeval.authorship.splicing import splice
from storyeval.authorship.splits import Folds, split
from storyeval.authorship.tasks import TASKS, Document, Study, unanswered
from storyeval.core import Failure, InputError, Progress, Signature, choose, counted, listed, silent
from storyeval.core.files import write_text
from storyeval.core.signature import digest
from storyeval.corpus import Corpus, Source, load
from storyeval.judges.panel import PanelLike
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline.authorship_result import AuthorshipResult
from storyeval.pipeline.checking import check
from storyeval.pipeline.checks.rates import is_rated
from storyeval.pipeline.judging import check_counts, judge
from storyeval.reports.authorship import authorship_page
from storyeval.runs import folder

__all__ = ["AuthorshipResult", "analyse_authorship"]

VERSION = 1


def analyse_authorship(
    source: Source,
    *,
    tasks: Sequence[str] = (),
    methods: Sequence[str] = (),
    encoder: str = DEFAULT_ENCODER,
    test_prompts: Sequence[str] = (),
    folds: int | None = None,
    sample_prompts: int | None = None,
    passage_words: int = PASSAGE_WORDS,
    context_words: int = CONTEXT_WORDS,
    locate: Source | None = None,
    handoffs: bool = False,
    model: PanelLike | None = None,
    check_model: ModelLike | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> AuthorshipResult:
    """Analyse a corpus whose authors are known, by their `author` segments or else their system.

    It runs the four tasks unless asked for something else: `locate` finds where the author seems
    to change in other stories, `handoffs` sets the continuity errors at hand-offs against those
    elsewhere, and `model` does that for a judge's view of flow too. The continuity check is
    offline unless given a `check_model`. `out` gets a report.
    """
    check_counts(
        sample_prompts=sample_prompts, passage_words=passage_words, context_words=context_words
    )
    handoffs = handoffs or bool(model or check_model)
    for name in tasks:
        choose(name, TASKS, "task")
    names = [n for n in TASKS if n in tasks or not (tasks or handoffs or locate is not None)]
    chosen = methods_named(methods, encoder)
    corpus, unknown = load(source), Corpus(()) if locate is None else load(locate)
    inputs = [*corpus.files, *unknown.files]
    result = AuthorshipResult(corpus.describe())
    stories = _sampled(_readable(corpus, result), sample_prompts, test_prompts, seed, result)
    shared = [story for story in stories if story.authors > 1]
    in_turns = [story for story in stories if len(story.pieces) > 1]
    if handoffs and not in_turns:
        raise InputError(
            "No story has two parts, so there are no hand-offs. "
            "Give CollabStory's CSV files, or stories with author segments."
        )
    tested: Folds = []
    if names or unknown:
        tested = split((story.group for story in stories), test_prompts, folds, seed)
        result.notes.extend(_warnings(stories, shared))
    if handoffs and any(each.story.extra.get("errors_found") for each in in_turns):
        result.notes.append(
            "Warning: these stories were revised, which removed errors, and a sentence that "
            "another model rewrote counts as a part. Study hand-offs on unrevised stories."
        )
    if out is not None and not calls.get("dry_run"):
        folder.claim(Path(out), inputs)
    if handoffs:
        with open_session(**calls) as session:
            common: Document = {
                "session": session,
                "seed": seed,
                "jobs": jobs,
                "progress": progress,
            }
            if model:
                joins = Joins(in_turns, context_words, seed)
                excerpts = Corpus(tuple(joins.excerpts()))
                judged = judge(excerpts, model=model, rubric=flow_rubric(), **common)
                result.add("flow", joins.flow(judged.ratings), judged.to_dict())
            checked = check(Corpus(tuple(s.story for s in in_turns)), model=check_model, **common)
            is_offline = check_model is None
            found = [
                each.to_dict()["findings"] if is_rated(each, needs_english=is_offline) else None
                for each in checked.stories
            ]
            errors = continuity_at_handoffs(in_turns, found, seed)
            result.add("continuity", errors, checked.to_dict())
    if not calls.get("dry_run"):
        needs_several = unknown or set(names) - {"attribution"}
        spliced = splice(stories, seed) if needs_several and not shared else []
        study = Study(chosen, tested, passage_words, context_words, seed, progress)
        result.tasks.extend(_tasks(study, names, stories, spliced))
        if unknown:
            _locate(_readable(unknown, result), stories, spliced, tested[0], progress, result)
    signature = Signature.of(
        "authorship",
        VERSION,
        encoder=encoder if names and any(each.name == "encoder" for each in chosen) else None,
        passage_words=passage_words,
        context_words=context_words,
        sample_prompts=sample_prompts,
        split=digest([sorted(fold) for fold in tested], 8) if tested else None,
        seed=seed,
    )
    result = result.signed(str(signature), tested)
    if out is not None and not calls.get("dry_run"):
        document = result.to_dict()
        run = folder.describe_run(unknown, {"authorship": document}, inputs, title="Authorship")
        with folder.writing(Path(out), run) as staging:
            write_text(staging / folder.REPORT, authorship_page(document))
    return result


def _warnings(stories: Sequence[Authored], shared: Sequence[Authored]) -> Iterator[str]:
    if any(story.story.prompt_id is None for story in stories):
        yield "Warning: a story with no prompt is split as a prompt of its own."
    if shared and (plain := sorted({s.story.system for s in stories if _is_unmarked(s)})):
        yield (
            f"Warning: the stories of {listed(plain)} name no author, so each of those systems "
            "counts as one. For stories by one of the models, use collab:authors=1."
        )
    if len({tuple(part.author for part in story.parts) for story in shared}) == 1:
        yield (
            "Warning: the authors always write in one order, so a method may be telling openings "
            "from endings, not one author from another. Add stories in other orders."
        )


def _is_unmarked(authored: Authored) -> bool:
    """A system of `generate` wrote it, whose name is not that of its model."""
    story = authored.story
    return "written_by" in story.extra and all(each.kind != "author" for each in story.segments)


def _readable(corpus: Corpus, result: AuthorshipResult) -> list[Authored]:
    result.failures.extend(
        Failure(story.id, "authorship", reason).to_dict()
        for story in corpus
        if (reason := story.unreadable)
    )
    return [Authored(story) for story in corpus if not story.unreadable]


def _sampled(
    stories: list[Authored],
    most: int | None,
    kept: Sequence[str],
    seed: int,
    result: AuthorshipResult,
) -> list[Authored]:
    prompts = sorted({story.group for story in stories} - set(kept))
    if most is None or most >= len(prompts):
        return stories
    chosen = {*random.Random(seed).sample(prompts, most), *kept}
    sample = [story for story in stories if story.group in chosen]
    result.notes.append(f"Read a sample: {len(sample):,} of {counted(len(stories), 'story')}.")
    return sample


def _tasks(
    study: Study, names: Sequence[str], stories: Sequence[Authored], spliced: Sequence[Authored]
) -> list[Document]:
    others = [name for name in names if name != "attribution"]
    found: list[Document] = []
    if others and (spliced or any(story.authors > 1 for story in stories)):
        found += study.comparisons(spliced or stories, others)
        if spliced and "attribution" in names:
            found.append(study.attribution(spliced))
    else:
        reason = "no story has two authors, and no prompt has stories by two to splice"
        found += [unanswered(name, reason) for name in others]
    found = [task | {"spliced": bool(spliced)} for task in found]
    if "attribution" in names:
        found.append(study.attribution(stories) | {"spliced": False})
    return found


def _locate(
    unknown: Sequence[Authored],
    stories: Sequence[Authored],
    spliced: Sequence[Authored],
    held_out: frozenset[str],
    progress: Progress,
    result: AuthorshipResult,
) -> None:
    windows = Windows(stories, StyleSvm(), progress)
    if len(windows.authors) < 2:
        raise InputError("The corpus has one author. Give one with two or more to learn from.")
    trial = Locator(windows.reader(held_out), windows.authors)
    record = track_record(trial, [each for each in (*stories, *spliced) if each.group in held_out])
    locator = Locator(windows.reader(frozenset()), windows.authors)
    result.sections["located"] = {
        "stories": [locator.locate(story) for story in unknown],
        "authors": windows.authors,
        "record": record | {"spliced": bool(spliced)},
    }
