"""Fixing continuity errors: check, rewrite only the conflicting sentences, and check again."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from storyeval.continuity import linter
from storyeval.continuity.findings import Finding
from storyeval.core import Span, Story
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.replies import strip_framing
from storyeval.generators.templates import as_paragraphs, render
from storyeval.llm import CallFailed, fenced
from storyeval.text.language import looks_english
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import count_words

REVISER = "reviser"

_MAX_ROUNDS = 8
_MAX_IDLE_ROUNDS = 2
_TEMPERATURE = 0.2
_SPARE_WORDS = 15
# Stories are written on threads, and spaCy's pipeline is not made to be shared between them.
_CHECK_LOCK = threading.Lock()


@dataclass(frozen=True, slots=True)
class Revision:
    manuscript: Manuscript
    found: int | None
    """None if the story could not be checked."""
    left: int | None
    failures: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Target:
    """The sentences to rewrite, and the findings that point to them."""

    span: Span
    findings: tuple[Finding, ...]


def revise(context: GenerationContext, manuscript: Manuscript) -> Revision:
    """A rewrite is kept only if the next check shows that it fixed an error and added none."""
    if not looks_english(manuscript.text):
        return Revision(manuscript, None, None, ("not revised: the check reads only English",))
    findings = _check(manuscript)
    found, idle_rounds = len(findings), 0
    failures: list[str] = []
    if findings:
        context.keep("before revision", manuscript.text)
    # The check reports one place for each conflict, so a repeated error takes several rounds.
    for _ in range(_MAX_ROUNDS):
        if not findings or idle_rounds == _MAX_IDLE_ROUNDS:
            break
        draft, targets = manuscript, _find_targets(manuscript.text, findings)
        rewrites = context.gather(partial(_rewrite, context, draft.text), targets)
        failures = [each.reason for each in rewrites if isinstance(each, CallFailed)]
        # From the end, so that the earlier targets keep their offsets.
        for target, text in reversed(list(zip(targets, rewrites, strict=True))):
            if isinstance(text, CallFailed):
                continue
            revised = manuscript.replacing(target.span, text, context.model(REVISER).name)
            left = _check(revised)
            is_kept = _is_fixed(target, len(text), findings, left)
            outcome = "passage revised" if is_kept else "revision undone"
            context.log(outcome, before=target.span.of(draft.text), after=text)
            if is_kept:
                manuscript, findings = revised, left
        idle_rounds += manuscript is draft
    context.log("checked", found=found, left=[finding.to_dict() for finding in findings])
    return Revision(manuscript, found, len(findings), tuple(failures))


def _check(manuscript: Manuscript) -> list[Finding]:
    with _CHECK_LOCK:
        analysis = linter.analyse(Story("draft", manuscript.text, segments=manuscript.segments))
    return [each for each in analysis.findings if each.confidence >= linter.DEFAULT_CONFIDENCE]


def _is_fixed(
    target: _Target, length: int, before: Sequence[Finding], after: Sequence[Finding]
) -> bool:
    """Whether the rewrite, of `length` characters, removed a conflict and added none."""
    rewritten = Span(target.span.start, target.span.start + length)
    still_here = {each.id for each in after if each.evidence[1].span.overlaps(rewritten)}
    is_nothing_new = {each.id for each in after} <= {each.id for each in before}
    return is_nothing_new and any(each.id not in still_here for each in target.findings)


def _find_targets(text: str, findings: Sequence[Finding]) -> list[_Target]:
    """The whole sentences that hold each later passage, merged where they overlap."""
    sentences = sentence_spans(text)
    targets: list[_Target] = []
    for finding in sorted(findings, key=lambda each: each.evidence[1].span):
        target = _Target(_expand_to(finding.evidence[1].span, sentences), (finding,))
        if targets and targets[-1].span.overlaps(target.span):
            last = targets.pop()
            span = Span(last.span.start, max(last.span.end, target.span.end))
            target = _Target(span, (*last.findings, finding))
        targets.append(target)
    return targets


def _expand_to(span: Span, units: Sequence[Span]) -> Span:
    touched = [unit for unit in units if unit.overlaps(span)] or [span]
    return Span(touched[0].start, touched[-1].end)


def _rewrite(context: GenerationContext, text: str, target: _Target) -> str | CallFailed:
    passage, sentences = target.span.of(text), sentence_spans(text)
    conflicts = as_paragraphs(
        render(
            "revise.conflict",
            message=fenced("conflict", finding.message),
            earlier=fenced("earlier", _expand_to(finding.evidence[0].span, sentences).of(text)),
        )
        for finding in target.findings
    )
    prompt = render(
        "revise.rewrite",
        conflicts=conflicts,
        paragraph=fenced("paragraph", _expand_to(target.span, paragraph_spans(text)).of(text)),
        passage=fenced("passage", passage),
    )

    def read_rewrite(reply: str) -> str:
        old, new = count_words(passage), count_words(strip_framing(reply))
        if is_refusal(reply) or not old / 2 <= new <= 1.5 * old + _SPARE_WORDS:
            raise ValueError(f"it must be that part alone, reworded in about {old} words")
        return strip_framing(reply)

    try:
        return context.ask_parsed(REVISER, prompt, read_rewrite, temperature=_TEMPERATURE)
    except CallFailed as failure:
        return failure
