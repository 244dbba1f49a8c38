"""What a check says about itself, so that an empty list does not read as a clean book."""

from collections.abc import Sequence

from storyeval.atlas.coverage import Coverage
from storyeval.core import counted, listed
from storyeval.core.wording import percent
from storyeval.pipeline.checks.records import CheckedStory, Document
from storyeval.stats.means import FEWEST_PROMPTS

_ALL = 100
_DEEPER = {
    "offline": "have a model read it with --model MODEL",
    "direct": "have it read several ways with --method atlas",
    "llm": "try a second model",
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
            "The offline check reads only English, so its result there means little and counts in "
            "no rate. Use --model."
            if coverage.tier == "offline"
            else "The check has been measured only on English."
        )
        verb = "does" if len(foreign) == 1 else "do"
        notes.append(f"Warning: {listed(foreign)} {verb} not seem to be in English. {effect}")
    if partly := [
        f"{e.story.id} ({percent(e.read_share)})" for e in stories if 0 < e.read_share < 1
    ]:
        notes.append(f"Warning: read only in part, and so in no rate: {listed(partly)}.")
    if misquoted := [each.story.id for each in stories if each.is_misquoted]:
        notes.append(
            f"Warning: most of the model's claims on {listed(misquoted)} had quotes that are not "
            "in the story, so few findings there says little. Try a stronger model."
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


def canon_notes(statements: int, coverage: Coverage) -> list[str]:
    if not statements or coverage.tier != "offline":
        return []
    return [
        f"Of the bible's {counted(statements, 'statement')}, the offline check uses only facts of "
        "the kinds that it looks for. --model checks every one."
    ]


def unused_ids(stories: Sequence[CheckedStory], ignored: frozenset[str]) -> list[str]:
    unused = sorted(ignored - {finding.id for each in stories for finding in each.ignored})
    if unused and all(each.read_share == 1 and not each.unverified for each in stories):
        return [f"On the ignore list, but not found: {listed(unused)}."]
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
        notes.append(f"An interval needs {FEWEST_PROMPTS} prompts whose results are not all alike.")
    return notes
