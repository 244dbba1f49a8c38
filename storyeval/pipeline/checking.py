"""Check a corpus for continuity errors."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from storyeval.atlas import llm_tier, offline
from storyeval.atlas.bible_reading import read_canon
from storyeval.atlas.llm_tier.parts import FEWEST_PART_WORDS
from storyeval.core import Failure, InputError, Progress, Story, choose, silent
from storyeval.core.signature import digest
from storyeval.corpus import Source, load
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline.checks import drafts, wording
from storyeval.pipeline.checks.ignoring import Ignore, ignored_ids, sifted
from storyeval.pipeline.checks.rates import system_rates
from storyeval.pipeline.checks.result import CheckResult
from storyeval.pipeline.checks.tiers import ModelTier, OfflineTier, Readings
from storyeval.runs.mapping import Workers

__all__ = ["CheckResult", "check"]

_NEED_A_MODEL = ("base_url", "batch", "dry_run")


def check(
    source: Source,
    *,
    model: ModelLike | None = None,
    method: str | None = None,
    min_confidence: float | None = None,
    ignore: Ignore | None = None,
    since: Any = None,
    bible: str | os.PathLike[str] | None = None,
    part_words: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> CheckResult:
    """Find the contradictions in each story, each with its two passages.

    The check is offline unless given a `model`, whose `method` is `atlas` or the plain `direct`.
    `ignore` is a file or list of finding ids. `since` is an earlier draft, or the result of
    checking one. `bible` is a file of canon that the stories must keep to.
    """
    _check_options(model, method, min_confidence, bible, part_words, calls)
    method = method or "atlas"
    coverage = offline.COVERAGE if model is None else llm_tier.COVERAGE[method]
    default = (offline if model is None else llm_tier).DEFAULT_CONFIDENCE
    least = default if min_confidence is None else min_confidence
    corpus, ignored = load(source), ignored_ids(ignore)
    canon = () if bible is None else read_canon(Path(bible))
    saved = drafts.saved_result(since)
    draft: Sequence[Story] = () if since is None or saved else load(since)
    cache = calls.get("cache")
    workers = Workers(jobs, scheduler, Path(cache) if cache else None, progress)
    tier: OfflineTier | ModelTier = OfflineTier(canon, workers)
    with open_session(**calls) as session:
        reader = None if model is None else session.model(model)
        if reader is not None:
            tier = ModelTier(session, reader, method, part_words, canon, progress)
        readings = tier.read(corpus)
        before = tier.read(draft) if draft else Readings()

    signature = str(offline.SIGNATURE)
    if reader is not None:
        signature = str(
            llm_tier.signature(
                method,
                model=reader.spec.full_name,
                rules=offline.SIGNATURE.version if method == "atlas" else None,
                part_words=part_words,
                context=reader.spec.context_tokens,
                changes=",".join(reader.changes) or None,
            )
        )
    signature += f"|min_confidence:{least:g}"
    signature += f"|bible:{digest([each.worded for each in canon], 8)}" if canon else ""
    signature += f"|ignore:{digest(sorted(ignored), 8)}" if ignored else ""

    stories = [sifted(each, least, ignored) for each in readings.stories]
    notes = wording.story_notes(stories, coverage) + readings.notes
    notes += wording.canon_notes(len(canon), coverage)
    if saved:
        stories = drafts.compared(stories, saved["stories"], notes)
        if saved.get("signature") != signature:
            notes.append("The earlier result has another signature, which alone can move findings.")
    elif draft:
        earlier = [sifted(each, least, ignored).to_dict() for each in before.stories]
        stories = drafts.compared(stories, earlier, notes)
    systems = system_rates(stories, seed, needs_english=model is None)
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


def _check_options(
    model: ModelLike | None,
    method: str | None,
    min_confidence: float | None,
    bible: object,
    part_words: int | None,
    calls: CallOptions,
) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence is {min_confidence}. Give a number from 0 to 1.")
    if part_words is not None and part_words < FEWEST_PART_WORDS:
        raise InputError(f"The size of a part must be {FEWEST_PART_WORDS} words or more.")
    if method is not None:
        choose(method, llm_tier.COVERAGE, "method")
    given = {"method": method, "part_words": part_words} | {n: calls.get(n) for n in _NEED_A_MODEL}
    if model is None and (name := next((key for key in given if given[key]), None)):
        raise InputError(
            f"--{name.replace('_', '-')} is for a check by a model. "
            "Add --model MODEL, or --check-model MODEL in a run."
        )
    if method == "direct" and (bible is not None or part_words):
        raise InputError(
            "--method direct is one plain reading, with no bible and no parts. Use --method atlas."
        )
