"""A run's answer in a few plain sentences, for the top of the report and for the terminal."""

from collections.abc import Iterator

from storyeval.core import counted, listed
from storyeval.reports.leaderboards import main_boards
from storyeval.reports.scores import LOOPING_SHARE, looping_stories
from storyeval.runs.folder import Document, StoredRun

_SYSTEMS_NAMED = 4


def summarise(run: StoredRun) -> list[str]:
    documents = run.documents
    if alone := documents.get("gym") or documents.get("authorship"):
        return list(alone["summary"])
    sentences = list(_quality(run))
    if "validate" in documents:
        sentences.append(documents["validate"]["summary"])
    if "score" in documents:
        sentences += _faults(documents["score"])
    if "check" in documents:
        sentences.append(_continuity(documents["check"]))
    if run.pending:
        sentences.append(
            f"The run is not finished: it awaits {counted(run.pending, 'batch reply')}."
        )
    if run.failures:
        sentences.append(f"{counted(len(run.failures), 'item')} failed; no figure includes them.")
    return sentences + list(run.manifest["caveats"])


def _quality(run: StoredRun) -> Iterator[str]:
    boards = main_boards(run)
    for rater, board in boards:
        about = "" if board["criterion"] == "overall" else f", on {board['criterion']}"
        yield f"{rater}{about}: {board['summary']}"
    if "judge" in run.documents:
        yield from (note for note in run.documents["judge"]["notes"] if note.startswith("Warning"))
    if boards:
        return
    if "judge" in run.documents or "rank" in run.documents:
        yield "Quality has not been ranked: there are no verdicts that compare two systems yet."
    else:
        yield (
            "Quality has not been ranked: with no judge and no human labels, the systems are "
            "compared on metrics only."
        )


def _faults(score: Document) -> Iterator[str]:
    stories = score["stories"]
    if looping := looping_stories(stories):
        systems = [story["system"] for story in looping]
        worst = sorted(dict.fromkeys(systems), key=systems.count, reverse=True)
        counts = [f"{systems.count(system):,} by {system}" for system in worst]
        if rest := sum(map(systems.count, worst[_SYSTEMS_NAMED:])):
            counts[_SYSTEMS_NAMED:] = [f"{rest:,} by others"]
        who = listed(counts)
        yield (
            f"Loops fill {LOOPING_SHARE:.0%} or more of {counted(len(looping), 'story')}"
            + (f": {who}." if len(score["systems"]) > 1 else ".")
        )
    if cut := sum(story.get("cut_off") == 1 for story in stories):
        yield f"The ending is cut off in {counted(cut, 'story')}."


def _continuity(check: Document) -> str:
    read = [story for story in check["stories"] if story["findings"] is not None]
    if not read:
        return "The continuity check has read no story."
    count = sum(len(story["findings"]) for story in read)
    flawed = sum(bool(story["findings"]) for story in read)
    where = f"{flawed:,} of {counted(len(read), 'story')}" if count else counted(len(read), "story")
    return (
        f"The continuity check reports {counted(count, 'contradiction')} in {where}. "
        "It misses some errors, so a story with none reported may still have them."
    )
