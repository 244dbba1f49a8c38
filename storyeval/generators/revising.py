"""Mending continuity errors: check, rewrite only the offending sentences, and check again."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from storyeval.atlas import offline
from storyeval.atlas.findings import Finding
from storyeval.core import Span, Story
from storyeval.generators.desk import Desk
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.prose import bare, is_refusal
from storyeval.generators.wording import as_paragraphs, worded
from storyeval.llm import CallFailed, fenced
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words

ROLE = "reviser"

_ROUNDS = 2
_TEMPERATURE = 0.2
_SPARE_WORDS = 15
# Stories are written on threads, and spaCy's pipeline is not made to be shared between them.
_CHECKING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Revision:
    manuscript: Manuscript
    found: int
    left: int
    failures: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Fault:
    span: Span
    findings: tuple[Finding, ...]


def revise(desk: Desk, manuscript: Manuscript) -> Revision:
    """A rewrite stays only if the next check shows that it mended an error and made none."""
    findings = _check(manuscript)
    found, failures = len(findings), []
    if findings:
        desk.keep("before revision", manuscript.text)
    for _ in range(_ROUNDS):
        faults = _faults(manuscript.text, findings)
        rewrites = desk.gather(partial(_rewrite, desk, manuscript.text), faults)
        failures = [failure for _, failure in rewrites if failure]
        # From the end, so that the earlier faults keep their offsets.
        for fault, (text, failure) in reversed(list(zip(faults, rewrites, strict=True))):
            if failure:
                continue
            mended = manuscript.replacing(fault.span, text, desk.model(ROLE).name)
            left = _check(mended)
            change = {"before": fault.span.of(manuscript.text), "after": text}
            if _mends(findings, left):
                desk.log("passage revised", **change)
                manuscript, findings = mended, left
            else:
                desk.log("revision undone", **change)
    desk.log("checked", found=found, left=[finding.to_dict() for finding in findings])
    return Revision(manuscript, found, len(findings), tuple(failures))


def _check(manuscript: Manuscript) -> list[Finding]:
    with _CHECKING:
        analysis = offline.analyse(Story("draft", manuscript.text, segments=manuscript.segments))
    return [each for each in analysis.findings if each.confidence >= offline.DEFAULT_CONFIDENCE]


def _mends(before: Sequence[Finding], after: Sequence[Finding]) -> bool:
    """No new conflict, and one is gone or now shows elsewhere, as a repeated slip does."""

    def quoted(findings: Sequence[Finding]) -> set[tuple[str, str]]:
        return {(finding.id, finding.evidence[1].quote) for finding in findings}

    is_nothing_new = {finding.id for finding in after} <= {finding.id for finding in before}
    return is_nothing_new and bool(quoted(before) - quoted(after))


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


def _rewrite(desk: Desk, text: str, fault: _Fault) -> tuple[str, str | None]:
    """The new wording, and why there is none if the call failed."""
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
        return desk.ask_parsed(ROLE, prompt, of_like_length, temperature=_TEMPERATURE), None
    except CallFailed as failure:
        return passage, failure.reason
