"""Mending continuity errors: check, rewrite only the offending sentences, and check again."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from storyeval.continuity import offline
from storyeval.continuity.findings import Finding
from storyeval.core import Span, Story
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.prose import bare
from storyeval.generators.templates import as_paragraphs, worded
from storyeval.llm import CallFailed, fenced
from storyeval.text.language import looks_english
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words

ROLE = "reviser"

_MAX_ROUNDS = 8
_MAX_FRUITLESS_ROUNDS = 2
_TEMPERATURE = 0.2
_SPARE_WORDS = 15
# Stories are written on threads, and spaCy's pipeline is not made to be shared between them.
_CHECKING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Revision:
    manuscript: Manuscript
    found: int | None
    """None if the story could not be checked."""
    left: int | None
    failures: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Fault:
    span: Span
    findings: tuple[Finding, ...]


def revise(desk: GenerationContext, manuscript: Manuscript) -> Revision:
    """A rewrite stays only if the next check shows that it mended an error and made none."""
    if not looks_english(manuscript.text):
        return Revision(manuscript, None, None, ("not revised: the check reads only English",))
    findings = _check(manuscript)
    found, fruitless = len(findings), 0
    failures: list[str] = []
    if findings:
        desk.keep("before revision", manuscript.text)
    # The check shows one place for each conflict, so a repeated slip takes several rounds.
    for _ in range(_MAX_ROUNDS):
        if not findings or fruitless == _MAX_FRUITLESS_ROUNDS:
            break
        draft, faults = manuscript, _faults(manuscript.text, findings)
        rewrites = desk.gather(partial(_rewrite, desk, draft.text), faults)
        failures = [each.reason for each in rewrites if isinstance(each, CallFailed)]
        # From the end, so that the earlier faults keep their offsets.
        for fault, text in reversed(list(zip(faults, rewrites, strict=True))):
            if isinstance(text, CallFailed):
                continue
            mended = manuscript.replacing(fault.span, text, desk.model(ROLE).name)
            left = _check(mended)
            is_kept = _mends(fault, len(text), findings, left)
            outcome = "passage revised" if is_kept else "revision undone"
            desk.log(outcome, before=fault.span.of(draft.text), after=text)
            if is_kept:
                manuscript, findings = mended, left
        fruitless += manuscript is draft
    desk.log("checked", found=found, left=[finding.to_dict() for finding in findings])
    return Revision(manuscript, found, len(findings), tuple(failures))


def _check(manuscript: Manuscript) -> list[Finding]:
    with _CHECKING:
        analysis = offline.analyse(Story("draft", manuscript.text, segments=manuscript.segments))
    return [each for each in analysis.findings if each.confidence >= offline.DEFAULT_CONFIDENCE]


def _mends(fault: _Fault, length: int, before: Sequence[Finding], after: Sequence[Finding]) -> bool:
    """There is no new conflict, and one of the fault's no longer shows in its new wording."""
    rewritten = Span(fault.span.start, fault.span.start + length)
    still_here = {each.id for each in after if each.evidence[1].span.overlaps(rewritten)}
    is_nothing_new = {each.id for each in after} <= {each.id for each in before}
    return is_nothing_new and any(each.id not in still_here for each in fault.findings)


def _faults(text: str, findings: Sequence[Finding]) -> list[_Fault]:
    """The whole sentences that hold each later passage, merged where they overlap."""
    sentences = sentence_spans(text)
    faults: list[_Fault] = []
    for finding in sorted(findings, key=lambda each: each.evidence[1].span):
        fault = _Fault(_widened(finding.evidence[1].span, sentences), (finding,))
        if faults and faults[-1].span.overlaps(fault.span):
            last = faults.pop()
            span = Span(last.span.start, max(last.span.end, fault.span.end))
            fault = _Fault(span, (*last.findings, finding))
        faults.append(fault)
    return faults


def _widened(span: Span, units: Sequence[Span]) -> Span:
    touched = [unit for unit in units if unit.overlaps(span)] or [span]
    return Span(touched[0].start, touched[-1].end)


def _rewrite(desk: GenerationContext, text: str, fault: _Fault) -> str | CallFailed:
    passage, sentences = fault.span.of(text), sentence_spans(text)
    conflicts = as_paragraphs(
        worded(
            "revise.conflict",
            message=fenced("conflict", finding.message),
            earlier=fenced("earlier", _widened(finding.evidence[0].span, sentences).of(text)),
        )
        for finding in fault.findings
    )
    prompt = worded(
        "revise.rewrite",
        conflicts=conflicts,
        paragraph=fenced("paragraph", _widened(fault.span, paragraph_spans(text)).of(text)),
        passage=fenced("passage", passage),
    )

    def of_like_length(reply: str) -> str:
        old, new = count_words(passage), count_words(bare(reply))
        if is_refusal(reply) or not old / 2 <= new <= 1.5 * old + _SPARE_WORDS:
            raise ValueError(f"it must be that part alone, reworded in about {old} words")
        return bare(reply)

    try:
        return desk.ask_parsed(ROLE, prompt, of_like_length, temperature=_TEMPERATURE)
    except CallFailed as failure:
        return failure
