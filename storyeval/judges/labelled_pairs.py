"""The pairs that a table of people's votes names: by texts, by story ids or by systems."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from storyeval.core import Failure, InputError, LabelTable, Story
from storyeval.corpus.identity import prompt_id_of
from storyeval.judges.passages import Reader
from storyeval.judges.schedules import Pair

_SIDES = ("left", "right")
_NAMING = ("prompt_id", "prompt", *(f"{s}{part}" for s in _SIDES for part in ("", "_id", "_text")))

Cells = dict[str, str]


def labelled_pairs(table: LabelTable, stories: Sequence[Story]) -> tuple[list[Pair], list[Failure]]:
    """Each pair once, however many raters saw it and in whichever order."""
    if table.kind != "votes":
        raise InputError(f"{table.source} holds {table.kind}. --pairs needs a table of votes.")
    if not stories and "left_text" not in table.frame:
        raise InputError(
            f"{table.source} names stories and does not hold them. Give the corpus too."
        )
    finder = _Finder(stories)
    pairs: dict[frozenset[Reader], Pair] = {}
    failures: dict[str, Failure] = {}
    columns = [name for name in _NAMING if name in table.frame]
    for record in table.frame[columns].drop_duplicates().to_dict("records"):
        cells = {name: cell for name, cell in record.items() if isinstance(cell, str)}
        try:
            left, right = (finder.reader(cells, side) for side in _SIDES)
        except LookupError as error:
            names = sorted(cells.get(f"{side}_id", cells[side]) for side in _SIDES)
            name = " vs ".join(names) + (
                f" on {cells['prompt_id']}" if "prompt_id" in cells else ""
            )
            failures.setdefault(name, Failure(name, "judge", str(error)))
        else:
            pairs.setdefault(frozenset((left, right)), (left, right))
    if not pairs:
        first = next(iter(failures.values()))
        raise InputError(f"{table.source}: none of its pairs can be judged; {first.reason}.")
    return list(pairs.values()), list(failures.values())


class _Finder:
    def __init__(self, stories: Sequence[Story]) -> None:
        self._by_id = {story.id: story for story in stories}
        self._by_system: dict[tuple[str, str | None], list[Story]] = defaultdict(list)
        for story in stories:
            for prompt in {None, story.prompt_id, story.prompt and prompt_id_of(story.prompt)}:
                self._by_system[story.system, prompt].append(story)
        self._readers: dict[Story, Reader] = {}

    def reader(self, cells: Cells, side: str) -> Reader:
        story = self._story(cells, side)
        if reason := story.unreadable:
            raise LookupError(f"{story.id}: {reason}")
        # The table's own id for the prompt lets the judge's votes join back to it.
        story = replace(story, prompt_id=cells.get("prompt_id", story.prompt_id))
        if story not in self._readers:
            self._readers[story] = Reader(story)
        return self._readers[story]

    def _story(self, cells: Cells, side: str) -> Story:
        system, story_id, prompt = cells[side], cells.get(f"{side}_id"), cells.get("prompt_id")
        if (text := cells.get(f"{side}_text")) is not None:
            return Story(story_id or system, text, system, prompt, cells.get("prompt"))
        if story_id is not None:
            # Ids that repeat across systems are prefixed when a corpus is loaded.
            if story := self._by_id.get(story_id) or self._by_id.get(f"{system}/{story_id}"):
                return story
            raise LookupError(f"the corpus has no story with the id {story_id!r}")
        found = self._by_system.get((system, prompt), [])
        if not found and system in self._by_id:
            # The table has ids where systems belong. Votes that do the same join back to it.
            return replace(self._by_id[system], system=system)
        if len(found) != 1:
            where = f"for the prompt {prompt!r}" if prompt else "and the table names no prompt"
            raise LookupError(f"the corpus has {len(found) or 'no'} stories by {system!r} {where}")
        return found[0]
