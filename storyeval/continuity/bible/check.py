"""Check a story against canon, offline.

The canon is read into the story's graph as a preface. Every rule then applies to it unchanged, and
still excuses a change that the story explains.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from storyeval.continuity import linter, rules
from storyeval.continuity.bible.canon import CanonFinding, Statement, canon_wording
from storyeval.continuity.findings import Finding, distinct
from storyeval.continuity.graph.facts import Fact
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.graph.vocabulary import ATTRIBUTES, KIN
from storyeval.core import Span, Story
from storyeval.llm import fill

# The sentence templates supply these words, so a value must not repeat them.
_TEMPLATE_WORDS = re.compile(r"^an? |\s+(years? old|eyes|hair|beard)$")


def check_canon(canon: Sequence[Statement], analysis: linter.Analysis) -> tuple[Finding, ...]:
    """The story's own findings, and those against the canon, in the story's order."""
    breaches = list(_breaches(canon, analysis.graph))
    own = [each for each in analysis.findings if not any(_replaces(b, each) for b in breaches)]
    breaches = [each for each in breaches if not any(_is_same_error(each, other) for other in own)]
    return tuple(sorted([*own, *breaches], key=lambda each: each.evidence[-1].start))


def _is_same_error(breach: Finding, own: Finding) -> bool:
    return breach.id == own.id or (breach.kind, breach.evidence[0]) == (own.kind, own.evidence[1])


def _replaces(breach: Finding, own: Finding) -> bool:
    """Of two findings of one error, the one against canon says which side is wrong."""
    return _is_same_error(breach, own) and breach.confidence >= min(
        own.confidence, linter.DEFAULT_CONFIDENCE
    )


def _breaches(canon: Sequence[Statement], graph: StoryGraph) -> Iterator[CanonFinding]:
    sentences, sources = zip(*_preface(canon), strict=True)
    ends = list(accumulate(map(len, sentences)))
    preface = "".join(sentences) + "\n\n* * *\n\n"
    shift = len(preface)
    joined = linter.analyse(Story(graph.story.id, preface + graph.story.prose))
    spans = dict(zip(sources, map(Span, [0, *ends], ends), strict=True))
    for statement, span in spans.items():
        _add_stated(joined.graph, statement, span)
    for finding in distinct([*joined.findings, *rules.find(joined.graph)]):
        earlier, later = finding.evidence[:2]
        if earlier.start < ends[-1] and later.start >= shift:
            statement = sources[bisect_right(ends, min(earlier.end, ends[-1]) - 1)]
            passage = graph.evidence(Span(later.start - shift, later.end - shift))
            message = f"Against the canon: {finding.message}"
            described = finding.id, finding.kind, finding.entity, message, finding.confidence
            yield CanonFinding(*described, (passage,), statement)


def _add_stated(graph: StoryGraph, statement: Statement, span: Span) -> None:
    """A fact in the vocabulary's own terms holds even if the extractor cannot read its sentence."""
    entity, value = graph.entities.find(statement.entity), statement.value
    if entity and statement.attribute in ATTRIBUTES:
        other = graph.entities.find(value) if statement.attribute in KIN else None
        target = other.id if other else None
        graph.add(Fact(entity.id, statement.attribute, value, graph.evidence(span), target=target))


def _preface(canon: Sequence[Statement]) -> Iterator[tuple[str, Statement]]:
    """A paragraph for each entity. It opens with the name, for pronouns to refer to."""
    wording = canon_wording()
    for name, group in groupby(canon, key=lambda statement: statement.entity):
        statements = list(group)
        is_person = any(map(_is_of_a_person, statements))
        form = wording["person_introduction" if is_person else "introduction"]
        opening = fill(form, name=_capitalize(name)) if name else ""
        yield f"\n\n{opening}", statements[0]
        yield from ((f" {_sentence(each)}", each) for each in statements)


def _is_of_a_person(statement: Statement) -> bool:
    """A ship may be "she" too, but its name takes "the"."""
    is_personal = _attribute(statement) in (*canon_wording()["of_people"], *KIN)
    has_pronoun = statement.quote.startswith(("He ", "She ", "His ", "Her "))
    return (is_personal or has_pronoun) and not statement.entity.lower().startswith("the ")


def _sentence(statement: Statement) -> str:
    if not statement.attribute:
        return statement.quote if statement.quote[-1] in '.!?"”' else f"{statement.quote}."
    attribute, value = _attribute(statement), statement.value.rstrip(".")
    forms = canon_wording()["sentences"]
    if form := next((each for each in forms if attribute in forms[each]), None):
        value = value if form == "{name} is {value}." else _TEMPLATE_WORDS.sub("", value)
    form = form or canon_wording()["other"]
    return _capitalize(fill(form, name=statement.entity, attribute=attribute, value=value))


def _attribute(statement: Statement) -> str:
    return statement.attribute.lower().replace("_", " ")


def _capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]
