"""A run's answer in a few plain sentences, for the top of the report and for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from storyeval.core import counted, listed
from storyeval.reports.continuity import is_fully_checked
from storyeval.reports.ranking import judge_means, main_boards, raters
from storyeval.reports.scores import LOOPING_SHARE, looping_stories
from storyeval.runs.folder import Document, StoredRun


def summarise(run: StoredRun) -> list[str]:
    documents = run.documents
    if alone := documents.get("gym") or documents.get("authorship"):
        return list(alone["summary"])
    sentences = [*_rankings(run), *_ratings(run)]
    judge_notes = documents.get("judge", {}).get("notes", ())
    sentences += [note for note in judge_notes if note.startswith("Warning")]
    if validate := documents.get("validate"):
        sentences.append(f"Checked against people's labels: {validate['summary']}")
    if "score" in documents and (faults := " ".join(_faults(documents["score"]))):
        sentences.append(faults)
    if "check" in documents:
        sentences.append(_continuity(documents["check"]))
    if not main_boards(run):
        sentences.append(f"Quality has not been ranked: {_why_unranked(run)}.")
    if run.pending:
        awaited = counted(run.pending, "batch reply")
        sentences.insert(0, f"The run is not finished: it awaits {awaited}.")
    if failed := len({failure["id"] for failure in run.failures}):
        them = "them" if failed > 1 else "it"
        sentences.append(f"{counted(failed, 'item')} failed; no figure includes {them}.")
    return sentences + list(run.manifest["caveats"])


def _rankings(run: StoredRun) -> Iterator[str]:
    for control, aside in ((None, ""), ("human", " and corrected by people's labels")):
        for rater, board in main_boards(run, control):
            name = board["criterion"]
            about = {"overall": "", "total": ", over all criteria"}.get(name, f", on {name}")
            if board["group"]:
                about += f" (group {board['group']}, which met no other)"
            yield f"Judged by {rater}{aside}{about}: {_outcome(board)}"


def _outcome(board: Document) -> str:
    (first, *others) = board["systems"]
    if others or first["mean"] is None:
        return str(board["summary"])
    interval = "" if first["low"] is None else f" ({first['low']:.3g} to {first['high']:.3g})"
    return f"{first['system']} averages {first['strength']:.3g}{interval}."


def _ratings(run: StoredRun) -> Iterator[str]:
    """A lone system has no rank, so its means are the answer."""
    rows = [row for own in judge_means(run).values() for row in own.values()]
    if len({row["system"] for row in rows}) != 1:
        return
    judge = run.documents["judge"]
    means = [
        f"{round(row['mean'], 2):,g} on {row['criterion']}"
        for row in rows
        if row["mean"] is not None
    ]
    scale, rater = judge["rubric"]["scale"], raters(run)["rank"]
    if means and judge["rubric"]["kind"] == "editor":
        yield f"Criticisms per 10,000 words, by {rater}: {listed(means, 6)}."
    elif means:
        rated = f"Rated from {scale[0]} to {scale[1]}" if scale else "Rated"
        yield f"{rated} by {rater}, {rows[0]['system']} averages {listed(means, 6)}."


def _why_unranked(run: StoredRun) -> str:
    if len({story["system"] for story in run.stories}) == 1:
        has_labels = run.documents.keys() & {"judge", "validate"}
        return "that takes two systems" + ("" if has_labels else ", and a judge or human labels")
    if (judge := run.documents.get("judge")) and not (judge["ratings"] or judge["votes"]):
        return "the judge has given no usable verdict"
    if judge or run.documents.keys() & {"rank", "validate"}:
        return "this run has no leaderboard"
    return "with no judge and no human labels, the systems are compared on metrics only"


def _faults(score: Document) -> Iterator[str]:
    stories, has_rivals = score["stories"], len(score["systems"]) > 1
    if looping := looping_stories(stories):
        who = _whose(looping) if has_rivals else ""
        where = counted(len(looping), "story")
        yield f"Loops fill {LOOPING_SHARE:.0%} or more of the text in {where}{who}."
    if cut := [story for story in stories if story.get("cut_off") == 1]:
        who = _whose(cut) if has_rivals else ""
        yield f"The ending is cut off in {counted(len(cut), 'story')}{who}."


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
    partly = sum(not is_fully_checked(story) for story in check["stories"])
    count = sum(len(story["findings"]) for story in read)
    flawed = sum(bool(story["findings"]) for story in read)
    where = f"{flawed:,} of {counted(len(read), 'story')}" if count else counted(len(read), "story")
    found = counted(count, "contradiction") if count else "no contradiction"
    doubt = f", and {counted(partly, 'story')} could not be checked in full" if partly else ""
    return f"The continuity check reports {found} in {where}; it may have missed some{doubt}."
