"""A run's answer in a few plain sentences, for the top of the report and for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from storyeval.core import counted, listed
from storyeval.reports.leaderboards import main_boards
from storyeval.reports.scores import LOOPING_SHARE, looping_stories
from storyeval.reports.validation import judge_sentences
from storyeval.runs.folder import Document, StoredRun


def summarise(run: StoredRun) -> list[str]:
    documents = run.documents
    if alone := documents.get("gym") or documents.get("authorship"):
        return list(alone["summary"])
    sentences = list(_quality(run))
    if "validate" in documents:
        sentences += list(judge_sentences(documents["validate"])) or [
            documents["validate"]["summary"]
        ]
    if "check" in documents:
        sentences.append(_continuity(documents["check"]))
    if "score" in documents and (faults := " ".join(_faults(documents["score"]))):
        sentences.append(faults)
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
        criterion = board["criterion"]
        about = {"overall": "", "total": ", over all criteria"}.get(criterion, f", on {criterion}")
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
        who = _whose(looping) if len(score["systems"]) > 1 else ""
        yield f"Loops fill {LOOPING_SHARE:.0%} or more of {counted(len(looping), 'story')}{who}."
    if cut := sum(story.get("cut_off") == 1 for story in stories):
        yield f"The ending is cut off in {counted(cut, 'story')}."


def _whose(stories: Sequence[Document]) -> str:
    (worst, most), *others = Counter(story["system"] for story in stories).most_common()
    if not others:
        return f", {'all ' if most > 1 else ''}by {worst}"
    level = [worst, *(system for system, count in others if count == most)]
    if len(level) == 1:
        return f", {most:,} of them by {worst}"
    return f", {most:,} each by {listed(level, 4)}"


def _continuity(check: Document) -> str:
    read = [story for story in check["stories"] if story["findings"] is not None]
    if not read:
        return "The continuity check has read no story."
    count = sum(len(story["findings"]) for story in read)
    flawed = sum(bool(story["findings"]) for story in read)
    where = f"{flawed:,} of {counted(len(read), 'story')}" if count else counted(len(read), "story")
    found = counted(count, "contradiction") if count else "no contradiction"
    return f"The continuity check reports {found} in {where}; it may have missed some."
