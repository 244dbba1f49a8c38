"""The plain judge: one call that reads the whole story. It is the baseline."""

import math

from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm import prompts
from storyeval.continuity.llm.claims import QuoteLocator
from storyeval.continuity.llm.outcome import Audit, Examination, Quoting, Unread
from storyeval.continuity.llm.parts import reply_tokens, split_parts
from storyeval.continuity.llm.replies import CONFIDENCE, JudgedConflicts
from storyeval.core import Story
from storyeval.llm import Model, object_schema

_EXPECTED_TOKENS = 1_000
_CONFLICT = object_schema(
    {key: {"type": "string"} for key in ("kind", "entity", "earlier", "later", "claim")}
    | {"verdict": {"type": "string", "enum": [*CONFIDENCE]}}
)


def judge_directly(story: Story, model: Model) -> Examination:
    """Quotes are located, but no claim is verified. A story that does not fit raises TooLong."""
    graph = StoryGraph(story)
    [whole] = split_parts(story.prose, graph.scenes, math.inf)
    reply = model.ask_json(
        prompts.direct(whole),
        JudgedConflicts,
        max_tokens=reply_tokens(model),
        expected_tokens=_EXPECTED_TOKENS,
        schema=object_schema({"conflicts": {"type": "array", "items": _CONFLICT}}),
    )
    locator = QuoteLocator(graph)
    claims = [each and locator.claim(each, whole.shown) for each in reply.conflicts]
    findings: dict[str, Finding] = {}
    for claim in claims:
        if claim and claim.confidence:
            finding = claim.finding(claim.confidence)
            findings.setdefault(finding.id, finding)
    ordered = tuple(sorted(findings.values(), key=lambda each: each.evidence[-1].start))
    quoting = Quoting.of(claims)
    audit = Audit(1, quoting.given, quoting.void)
    if quoting.is_mostly_void:
        unread = Unread.of(whole, "direct", quoting.complaint("claim"))
        return Examination(graph, ordered, quoting.real_share, audit, unread=(unread,))
    return Examination(graph, ordered, 1.0, audit)
