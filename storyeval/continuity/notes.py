"""What a check says about itself, so that an empty list does not read as a clean book."""

from collections.abc import Sequence
from pathlib import Path

from storyeval.continuity.bible.canon import Statement
from storyeval.continuity.findings import Coverage
from storyeval.continuity.llm import Examination
from storyeval.continuity.result import CheckedStory, Document
from storyeval.core import counted, listed
from storyeval.core.formatting import percent
from storyeval.stats.means import MIN_PROMPTS

_ALL = 100
_DEEPER = {
    "offline": "have a model read it with --model MODEL",
    "direct": "have it read several ways with --method atlas",
    "atlas": "try a second model",
}


def summary(coverage: Coverage, model: str | None, *, hides_some: bool) -> str:
    doubtful = ", or see the doubtful findings with --min-confidence 0" if hides_some else ""
    reader = model or "The offline check"
    if coverage.recall is None:
        share = "the share of known errors that it finds has not been measured"
    else:
        who = "this method, with a strong model," if model else "it"
        share = f"on a model-labelled benchmark {who} found {coverage.recall:.0%} of known errors"
    return (
        f"{reader} looks for contradictions in {listed(coverage.looks_for, _ALL)}; {share}, "
        "so a story with no findings may still have errors. "
        f"To look deeper, {_DEEPER[coverage.tier]}{doubtful}."
    )


def story_notes(stories: Sequence[CheckedStory], coverage: Coverage) -> list[str]:
    notes = []
    if foreign := [each.story.id for each in stories if not each.is_english]:
        effect = (
            "The offline check reads only English, so it did not check that text. Use --model."
            if coverage.tier == "offline"
            else "The check has been measured only on English."
        )
        verb = "does" if len(foreign) == 1 else "do"
        notes.append(f"Warning: {listed(foreign)} {verb} not seem to be in English. {effect}")
    if partly := [
        f"{e.story.id} ({percent(e.read_share)})" for e in stories if 0 < e.read_share < 1
    ]:
        notes.append(f"Warning: read only in part, and so in no rate: {listed(partly)}.")
    if _may_be_chapters(stories):
        notes.append(
            "Each file was checked as a story of its own. If they are the chapters of one book, "
            "add --chapters to check them against each other."
        )
    audits = [each.audit for each in stories if each.audit]
    counts = {
        "No verdict came on {}, listed apart as unverified. Run again to retry.": (
            sum(len(each.unverified) for each in stories),
            "claim",
        ),
        "Dropped {} that had no two real quotes from the story.": (
            sum(each.voided for each in audits),
            "claim",
        ),
        "Hid {}; --min-confidence 0 shows all.": (
            sum(len(each.doubtful) for each in stories),
            "doubtful finding",
        ),
        "Left out {} on the ignore list.": (sum(len(each.ignored) for each in stories), "finding"),
    }
    notes += (line.format(counted(*count)) for line, count in counts.items() if count[0])
    if left_out := sum(each.facts_left_out for each in audits):
        recalled = sum(each.facts_recalled for each in audits)
        notes.append(
            f"Each part was checked against the earlier facts most likely to bear on it: "
            f"{recalled / (recalled + left_out):.0%} of those on its people and things."
        )
    if coverage.tier == "direct":
        notes.append("The direct method verifies nothing: each confidence is the model's own.")
    return notes


def _may_be_chapters(stories: Sequence[CheckedStory]) -> bool:
    folders = {each.story.path and Path(each.story.path).parent for each in stories}
    return len(stories) > 1 and len(folders) == 1 and None not in folders


def canon_notes(canon: Sequence[Statement], coverage: Coverage) -> list[str]:
    """Naming its entities shows the author how their notes were understood."""
    if not canon:
        return []
    names = listed(dict.fromkeys(each.entity for each in canon if each.entity))
    note = f"The bible has {counted(len(canon), 'statement')}{names and f', on {names}'}."
    if coverage.tier == "offline":
        note += (
            " The offline check uses only the kinds of fact that it looks for; --model uses all."
        )
    return [note]


def unused_ids(stories: Sequence[CheckedStory], ignored: frozenset[str]) -> list[str]:
    unused = sorted(ignored - {finding.id for each in stories for finding in each.ignored})
    if unused and all(each.is_complete for each in stories):
        return [f"On the ignore list, but not found: {listed(unused)}."]
    return []


def signature_notes(earlier: object, signature: str) -> list[str]:
    """Another ignore list moves nothing: what it hides is neither new nor gone."""
    if earlier and str(earlier).partition("|ignore:")[0] != signature.partition("|ignore:")[0]:
        return ["The earlier result has another signature, which alone can move findings."]
    return []


def system_notes(systems: Sequence[Document]) -> list[str]:
    rated = [row for row in systems if row["stories"]]
    if len(rated) < 2:
        return []
    notes = ["Rates count what this check found, so compare them only under one signature."]
    if rated[0]["ranked_prompts"]:
        notes.append(
            "Group Relative Rank orders the systems on each shared prompt by "
            "words / (1 + findings), so where findings are few it mostly rewards length."
        )
    else:
        notes.append("No prompt has a story from every system, so there is no Group Relative Rank.")
    if any(row["findings_per_10k_low"] is None for row in rated):
        notes.append(f"An interval needs {MIN_PROMPTS} prompts whose results are not all alike.")
    return notes


def gaps(outcome: Examination) -> list[str]:
    """One reason for each cause, however many requests it struck."""
    scenes: dict[str, set[int]] = {}
    for gap in outcome.unread:
        scenes.setdefault(gap.reason, set()).update(range(gap.first_scene, gap.last_scene + 1))
    reasons = [f"a reading of {_scenes(each)} failed: {why}" for why, each in scenes.items()]
    for why in dict.fromkeys(each.reason for each in outcome.unverified):
        count = sum(each.reason == why for each in outcome.unverified)
        reasons.append(f"{counted(count, 'claim')} went unverified: {why}")
    return reasons


def _scenes(numbers: set[int]) -> str:
    firsts = sorted(n for n in numbers if n - 1 not in numbers)
    lasts = sorted(n for n in numbers if n + 1 not in numbers)
    runs = [str(a) if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True)]
    return f"{'scene' if len(numbers) == 1 else 'scenes'} {listed(runs)}"
