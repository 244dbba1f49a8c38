"""`authorship`: how well authors can be told apart, where they change, and what that costs.

The four tasks, and the finding of changes, on stories whose authors are known.
"""

import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from storyeval.authorship.changes import ChangeLocator, track_record
from storyeval.authorship.evaluation import Folds, split
from storyeval.authorship.handoffs import HandoffStudy, written_in_turns
from storyeval.authorship.methods import DEFAULT_ENCODER, StyleSvm, methods_named
from storyeval.authorship.parts import CONTEXT_WORDS, PASSAGE_WORDS, Authored, splice
from storyeval.authorship.result import AuthorshipResult
from storyeval.authorship.tasks import TASKS, Document, Experiment, unanswered
from storyeval.authorship.windows import Windows, too_mixed
from storyeval.core import Failure, InputError, Progress, Signature, choose, counted, listed, silent
from storyeval.core.files import write_text
from storyeval.core.signature import digest
from storyeval.corpus import Corpus, Source, load
from storyeval.judges.panel import PanelLike
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.reports.authorship import authorship_page
from storyeval.runs import folder


def run_tasks(
    study: Experiment,
    names: Sequence[str],
    stories: Sequence[Authored],
    spliced: Sequence[Authored],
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


def locate_changes(
    unknown: Sequence[Authored],
    stories: Sequence[Authored],
    spliced: Sequence[Authored],
    held_out: frozenset[str],
    progress: Progress,
) -> Document:
    windows = Windows(stories, StyleSvm(), progress)
    if len(windows.authors) < 2:
        raise InputError("The corpus has one author. Give one with two or more to learn from.")
    if reason := too_mixed(stories, held_out):
        raise InputError(f"The authors cannot be learnt: {reason}. Give longer stories.")
    trial = ChangeLocator(windows.reader(held_out), windows.authors)
    record = track_record(trial, [each for each in (*stories, *spliced) if each.group in held_out])
    locator = ChangeLocator(windows.reader(frozenset()), windows.authors)
    return {
        "stories": [locator.locate(story) for story in unknown],
        "authors": windows.authors,
        "record": record | {"spliced": bool(spliced)},
    }


def corpus_warnings(stories: Sequence[Authored]) -> Iterator[str]:
    shared = [story for story in stories if story.authors > 1]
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


__all__ = ["AuthorshipResult", "analyse_authorship"]

log = logging.getLogger(__name__)

VERSION = 1


def analyse_authorship(
    corpus: Source,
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
    judge: PanelLike | None = None,
    check_model: ModelLike | None = None,
    out: Path | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> AuthorshipResult:
    """Analyse a corpus whose authors are known, by their `author` segments or else their system.

    It runs the four tasks unless asked for something else: `locate` finds where the author seems
    to change in other stories, `handoffs` sets the continuity errors at hand-offs against those
    elsewhere, and `judge` does that for flow too. The continuity check is offline unless given a
    `check_model`. `out` gets a report.
    """
    is_dry, handoffs = calls.get("dry_run", False), handoffs or bool(judge or check_model)
    if is_dry and not (judge or check_model):
        raise InputError("--dry-run counts the calls to a model, and none is named. Leave it out.")
    for name in tasks:
        choose(name, TASKS, "task")
    names = [n for n in TASKS if n in tasks or not (tasks or handoffs or locate is not None)]
    chosen = methods_named(methods, encoder)
    corpus, unknown = load(corpus), Corpus(()) if locate is None else load(locate)
    failures = [
        Failure(s.id, "authorship", why) for s in (*corpus, *unknown) if (why := s.unreadable)
    ]
    stories, notes = _sampled(_readable(corpus), sample_prompts, test_prompts, seed)
    in_turns = written_in_turns(stories) if handoffs else []
    tested: Folds = []
    if names or unknown:
        tested = split((story.group for story in stories), test_prompts, folds, seed)
        notes += corpus_warnings(stories)
    inputs = [*corpus.files, *unknown.files]
    if out is not None and not is_dry:
        folder.claim(out, inputs)
    with open_session(**calls) as session:
        joins = HandoffStudy(in_turns, session, seed, progress, notes, failures)
        flow = joins.flow(judge, context_words) if judge else None
        cache = calls.get("cache")
        continuity = joins.continuity(check_model, jobs=jobs, cache=cache) if handoffs else None
    scored: list[Document] = []
    located = None
    if not is_dry:
        needs_several = unknown or set(names) - {"attribution"}
        lacks_several = all(story.authors == 1 for story in stories)
        spliced = splice(stories, seed) if needs_several and lacks_several else []
        study = Experiment(chosen, tested, passage_words, context_words, seed, progress)
        scored = run_tasks(study, names, stories, spliced)
        if unknown:
            located = locate_changes(_readable(unknown), stories, spliced, tested[0], progress)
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
    result = AuthorshipResult(
        signature=str(signature),
        corpus=corpus.describe(),
        test_prompts=tuple(map(sorted, tested)),
        tasks=tuple(scored),
        located=located,
        continuity=continuity,
        flow=flow,
        usage=session.usage,
        dry_run=is_dry,
        pending=session.pending,
        failures=tuple(failures),
        _notes=(*notes, *session.notes),
    )
    if out is not None and not is_dry:
        _save(result, unknown, out, inputs, is_finished=not session.is_unfinished)
    return result


def _readable(corpus: Corpus) -> list[Authored]:
    return [Authored(story) for story in corpus if not story.unreadable]


def _sampled(
    stories: list[Authored], most: int | None, kept: Sequence[str], seed: int
) -> tuple[list[Authored], list[str]]:
    """The stories on `most` prompts besides those `kept`, and a note if that is not all."""
    prompts = sorted({story.group for story in stories} - set(kept))
    if most is None or most >= len(prompts):
        return stories, []
    chosen = {*random.Random(seed).sample(prompts, most), *kept}
    sample = [story for story in stories if story.group in chosen]
    return sample, [f"Read a sample: {len(sample):,} of {counted(len(stories), 'story')}."]


def _save(
    result: AuthorshipResult, located: Corpus, out: Path, inputs: list[Path], *, is_finished: bool
) -> None:
    document = result.to_dict()
    about = {"title": "Authorship", "finished": is_finished}
    run = folder.describe_run(located, {"authorship": document}, inputs, **about)
    if not folder.would_lose_finished(out, run):
        with folder.writing(out, run) as staging:
            write_text(staging / folder.REPORT, authorship_page(document))
        log.info("Wrote %s.", out / folder.REPORT)
