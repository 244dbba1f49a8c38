"""Check a corpus for continuity errors."""

import os
from collections.abc import Sequence
from typing import Unpack

from storyeval.continuity import drafts, llm, offline
from storyeval.continuity import notes as wording
from storyeval.continuity.bible.reader import read_canon
from storyeval.continuity.filters import Ignore, ignored_ids, sifted
from storyeval.continuity.llm.parts import MIN_PART_WORDS
from storyeval.continuity.rates import system_rates
from storyeval.continuity.result import CheckResult
from storyeval.continuity.saved import saved_result
from storyeval.continuity.tiers import ModelTier, OfflineTier, Readings
from storyeval.core import Context, Failure, InputError, Progress, Story, choose, silent
from storyeval.core.signature import digest
from storyeval.corpus import Corpus, Source, load
from storyeval.corpus.paths import as_path
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.llm.options import check_options

__all__ = ["CheckResult", "check"]

_ALSO_OFFLINE = ("cache", "session")


def check(
    corpus: Source,
    *,
    model: ModelLike | None = None,
    method: str | None = None,
    part_words: int | None = None,
    min_confidence: float | None = None,
    ignore: Ignore | None = None,
    since: Source | CheckResult | None = None,
    bible: str | os.PathLike[str] | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> CheckResult:
    """Find the contradictions in each story, each with its two passages.

    corpus: the stories, in any form that `load` takes.
    model: `provider:name`, a judge file, a ModelSpec or a function. Without one the check is
        offline, and reads only English.
    method: how the model reads: `atlas` (the default), or `direct`, which is one plain call.
    part_words: the most words that `atlas` reads at once; 12,000, or what fits, by default.
    min_confidence: show findings at least this sure. 0 shows the doubtful ones too.
    ignore: the ids of intended contradictions, or a file of them.
    since: an earlier draft, or the result or saved JSON of checking one. Findings are then new,
        still there or gone.
    bible: a Markdown, text or JSON file of canon that the stories must keep to.
    seed: of the resampling behind the systems' intervals.
    jobs, scheduler: the processes, or the Dask cluster's address, for an offline check.
    progress: called with a stage's name, the items done and the items in all.
    calls: the options of model calls, such as `base_url`, `batch` and `max_cost`. Offline only
        `cache` applies: a folder in which each story's result is kept.
    """
    _refuse_bad_options(model, method, min_confidence, bible, part_words, calls)
    method = method or "atlas"
    coverage = offline.COVERAGE if model is None else llm.COVERAGE[method]
    default = (offline if model is None else llm).DEFAULT_CONFIDENCE
    least = default if min_confidence is None else min_confidence
    loaded, ignored = load(corpus), ignored_ids(ignore)
    _refuse_notes_as_stories(loaded, bible, ignore)
    canon = () if bible is None else read_canon(as_path(bible))
    saved = saved_result(since)
    draft: Sequence[Story] = () if since is None or saved else load(since)
    context = Context(
        seed=seed, progress=progress, cache=calls.get("cache"), jobs=jobs, scheduler=scheduler
    )
    tier: OfflineTier | ModelTier = OfflineTier(canon, context)
    with open_session(**calls) as session:
        reader = None if model is None else session.model(model)
        if reader is not None:
            tier = ModelTier(session, reader, method, part_words, canon, progress)
        readings = tier.read(loaded)
        before = tier.read(draft) if draft else Readings()

    signature = f"{tier.signature()}|min_confidence:{least:g}"
    signature += f"|bible:{digest([each.worded for each in canon], 8)}" if canon else ""
    signature += f"|ignore:{digest(sorted(ignored), 8)}" if ignored else ""
    stories = [sifted(each, least, ignored) for each in readings.stories]
    notes = wording.story_notes(stories, coverage) + readings.notes
    notes += wording.canon_notes(canon, coverage)
    if since is not None:
        earlier = [sifted(each, least, ignored).to_dict() for each in before.stories]
        stories, remarks = drafts.compared(stories, saved["stories"] if saved else earlier)
        notes += remarks + wording.signature_notes(saved and saved["signature"], signature)
    systems = system_rates(stories, seed)
    notes += wording.unused_ids(stories, ignored) + wording.system_notes(systems)
    failures = [Failure(f"{f.id}, earlier draft", f.stage, f.reason) for f in before.failures]
    return CheckResult(
        stories=tuple(stories),
        failures=(*readings.failures, *failures),
        signature=signature,
        min_confidence=least,
        coverage=coverage,
        summary=wording.summary(coverage, reader.name if reader else None, hides_some=least > 0),
        notes=(*notes, *(session.notes if reader else ())),
        systems=tuple(systems),
        pending=session.pending,
        usage=session.usage if reader else None,
        dry_run=session.dry_run,
    )


def _refuse_notes_as_stories(corpus: Corpus, *notes: object) -> None:
    """A bible that lies beside the chapters would be read as one of them."""
    for path in (as_path(each) for each in notes if isinstance(each, str | os.PathLike)):
        if path.is_file() and any(path.samefile(each) for each in corpus.files if each.exists()):
            raise InputError(f"{path} would be read as a story too. Keep it outside their folder.")


def _refuse_bad_options(
    model: ModelLike | None,
    method: str | None,
    min_confidence: float | None,
    bible: object,
    part_words: int | None,
    calls: CallOptions,
) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence is {min_confidence}. Give a number from 0 to 1.")
    if part_words is not None and part_words < MIN_PART_WORDS:
        raise InputError(f"The size of a part must be {MIN_PART_WORDS} words or more.")
    if method is not None:
        choose(method, llm.COVERAGE, "method")
    check_options(calls)
    given = {"method": method, "part_words": part_words, **calls}
    unused = (name for name, value in given.items() if value and name not in _ALSO_OFFLINE)
    if model is None and (name := next(unused, None)):
        raise InputError(
            f"--{name.replace('_', '-')} is for a check by a model. "
            "Add --model MODEL, or --check-model MODEL in a run."
        )
    if method == "direct" and (bible is not None or part_words):
        raise InputError(
            "--method direct is one plain reading, with no bible and no parts. Use --method atlas."
        )
