"""Comparing a draft's findings with those of an earlier draft."""

from collections.abc import Sequence
from dataclasses import replace

from storyeval.continuity.result import CheckedStory, Document
from storyeval.core import listed
from storyeval.text.words import words


def compared(
    stories: Sequence[CheckedStory], earlier: Sequence[Document]
) -> tuple[list[CheckedStory], list[str]]:
    """The stories with what is new, still there and gone, and notes on what went uncompared."""
    pairs = list(zip(stories, _partners(stories, earlier), strict=True))
    notes = []
    if unpaired := [
        each.story.id
        for each, row in pairs
        if each.findings is not None and row.get("findings") is None
    ]:
        notes.append(f"No earlier draft of {listed(unpaired)} was read, so nothing is compared.")
    if partly := [row["id"] for _, row in pairs if row and 0 < row["read_share"] < 1]:
        notes.append(
            f"Warning: the earlier draft of {listed(partly)} was read only in part, "
            "so a finding marked new may have been there."
        )
    return [_compared(each, row) for each, row in pairs], notes


def _partners(stories: Sequence[CheckedStory], earlier: Sequence[Document]) -> list[Document]:
    """By id. Drafts get renamed, so a lone story pairs with a lone one, and `v2/a` with `v1/a`."""
    if len(stories) == len(earlier) == 1:
        return list(earlier)
    by_id = {row["id"]: row for row in earlier}
    by_prompt = {row.get("prompt_id"): row for row in earlier if row.get("prompt_id")}
    prompts = {each.story.prompt_id for each in stories}
    if len(by_prompt) < len(earlier) or len(prompts) < len(stories):
        by_prompt = {}
    return [by_id.get(each.story.id) or by_prompt.get(each.story.prompt_id, {}) for each in stories]


def _compared(checked: CheckedStory, earlier: Document) -> CheckedStory:
    old = earlier.get("findings")
    if old is None or checked.findings is None:
        return checked
    known = [*old, *earlier.get("unverified", ())]
    still_there = frozenset(
        each.id
        for each in checked.findings
        if each.id in earlier.get("ignored", ()) or any(_same(each.to_dict(), o) for o in known)
    )
    # What is now doubtful, ignored or unverified has not gone, nor has what was not read again.
    claims = [each.claim for each in checked.unverified]
    present = [
        f.to_dict() for f in (*checked.findings, *checked.doubtful, *checked.ignored, *claims)
    ]
    gone = tuple(
        each | {"status": "gone"} for each in old if not any(_same(now, each) for now in present)
    )
    return replace(checked, still_there=still_there, gone=gone if checked.read_share == 1 else None)


def _same(now: Document, before: Document) -> bool:
    """A model may quote a slip differently in two runs, so one shared passage can be enough."""
    if now["id"] == before["id"]:
        return True
    ours, theirs = ([words(p["quote"]) for p in each["evidence"][:2]] for each in (now, before))
    if ours == theirs:
        return True
    subjects = {(each["kind"], each["entity"].casefold()) for each in (now, before)}
    return len(subjects) == 1 and ours[-1] == theirs[-1]
