"""The four tasks, and the finding of changes, on stories whose authors are known."""

from collections.abc import Iterator, Sequence

from storyeval.authorship.changes import Locator, track_record
from storyeval.authorship.methods import StyleSvm
from storyeval.authorship.parts import Authored
from storyeval.authorship.reading import Windows, too_mixed
from storyeval.authorship.tasks import Document, Study, unanswered
from storyeval.core import InputError, Progress, listed


def run_tasks(
    study: Study, names: Sequence[str], stories: Sequence[Authored], spliced: Sequence[Authored]
) -> list[Document]:
    others = [name for name in names if name != "attribution"]
    found: list[Document] = []
    if others and (spliced or any(story.authors > 1 for story in stories)):
        found += study.comparisons(spliced or stories, others)
        if spliced and "attribution" in names:
            found.append(study.attribution(spliced))
    else:
        reason = "no story has two authors, and no prompt has stories by two to splice"
        found += [unanswered(name, reason) for name in others]
    found = [task | {"spliced": bool(spliced)} for task in found]
    if "attribution" in names:
        found.append(study.attribution(stories) | {"spliced": False})
    return found


def locate_changes(
    unknown: Sequence[Authored],
    stories: Sequence[Authored],
    spliced: Sequence[Authored],
    held_out: frozenset[str],
    progress: Progress,
) -> Document:
    windows = Windows(stories, StyleSvm(), progress)
    if len(windows.authors) < 2:
        raise InputError("The corpus has one author. Give one with two or more to learn from.")
    if reason := too_mixed(stories, held_out):
        raise InputError(f"The authors cannot be learnt: {reason}. Give longer stories.")
    trial = Locator(windows.reader(held_out), windows.authors)
    record = track_record(trial, [each for each in (*stories, *spliced) if each.group in held_out])
    locator = Locator(windows.reader(frozenset()), windows.authors)
    return {
        "stories": [locator.locate(story) for story in unknown],
        "authors": windows.authors,
        "record": record | {"spliced": bool(spliced)},
    }


def corpus_warnings(stories: Sequence[Authored]) -> Iterator[str]:
    shared = [story for story in stories if story.authors > 1]
    if any(story.story.prompt_id is None for story in stories):
        yield "Warning: a story with no prompt is split as a prompt of its own."
    if shared and (plain := sorted({s.story.system for s in stories if _is_unmarked(s)})):
        yield (
            f"Warning: the stories of {listed(plain)} name no author, so each of those systems "
            "counts as one. For stories by one of the models, use collab:authors=1."
        )
    if len({tuple(part.author for part in story.parts) for story in shared}) == 1:
        yield (
            "Warning: the authors always write in one order, so a method may be telling openings "
            "from endings, not one author from another. Add stories in other orders."
        )


def _is_unmarked(authored: Authored) -> bool:
    """A system of `generate` wrote it, whose name is not that of its model."""
    story = authored.story
    return "written_by" in story.extra and all(each.kind != "author" for each in story.segments)
