"""The pairs that a table of people's votes names: by texts, by story ids or by systems.

Which stories are compared with which.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from storyeval.core import Failure, InputError, LabelTable, Story, choose, counted, listed
from storyeval.core.formatting import bare_name
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.corpus.ids import prompt_id_of
from storyeval.corpus.paths import as_path
from storyeval.formats.sheet import WrongColumnsError, check_chosen, known_headers
from storyeval.formats.tables import read_table, table_in_memory
from storyeval.judges.passages import Subject
from storyeval.judges.rubric import Rubric
from storyeval.labels.columns import LABEL_COLUMNS
from storyeval.labels.reader import load_labels, read_columns

Pair = tuple[Subject, Subject]


def by_prompt(subjects: Sequence[Subject]) -> list[list[Subject]]:
    """Stories with no prompt are comparable only if each system wrote just one."""
    groups: dict[str | None, list[Subject]] = defaultdict(list)
    for subject in subjects:
        groups[subject.story.prompt_id].append(subject)
    unprompted = groups.get(None, [])
    if len({subject.story.system for subject in unprompted}) < len(unprompted):
        del groups[None]
    return list(groups.values())


def all_pairs(subjects: Sequence[Subject], baseline: str | None = None) -> list[Pair]:
    """Each two stories by different systems on one prompt, or just those with the baseline."""
    if baseline is not None:
        choose(baseline, dict.fromkeys(subject.story.system for subject in subjects), "system")
    return [
        (first, second)
        for group in by_prompt(subjects)
        for first, second in combinations(group, 2)
        if first.story.system != second.story.system
        and baseline in (None, first.story.system, second.story.system)
    ]


def nothing_to_compare() -> InputError:
    return InputError(
        "There is nothing to compare: no two systems have a story for the same prompt. "
        "Give the stories a system and a prompt or prompt_id, or rate each alone with --rubric."
    )


def left_out_notes(subjects: Sequence[Subject], groups: Sequence[Sequence[Subject]]) -> list[str]:
    compared = {subject.story.id for group in groups for subject in group}
    alone = [subject.story.id for subject in subjects if subject.story.id not in compared]
    stories = f"{counted(len(alone), 'story')} ({listed(alone, 3)})"
    return [f"Left out, with no rival on the prompt: {stories}."] if alone else []


_SIDES = ("left", "right")
_NAMING = ("prompt_id", "prompt", *(f"{s}{part}" for s in _SIDES for part in ("", "_id", "_text")))

Cells = dict[str, str]


def load_pairs(source: Any, columns: Mapping[str, str] | None = None) -> LabelTable:
    """A table of votes whose `frame` also has the pairs that nobody has labelled yet."""
    import pandas as pd

    source = list(source) if isinstance(source, Iterator) else source
    try:
        table = load_labels(source, columns=columns)
    except InputError as error:
        try:
            table = _without_winners(source, columns or {})
        except InputError:
            raise error from None
        if not (isinstance(error, WrongColumnsError) or "winner" in table.frame):
            raise  # The fault is in a column of winners that is named after a criterion or rater.
    frame = pd.concat([table.frame, table.unlabelled], ignore_index=True)
    return replace(table, frame=frame.fillna({"criterion": DEFAULT_CRITERION}), unlabelled=None)


def _without_winners(source: Any, columns: Mapping[str, str]) -> LabelTable:
    import pandas as pd

    known = known_headers(LABEL_COLUMNS["votes"], chosen=columns)
    is_path = isinstance(source, str | os.PathLike)
    sheet = read_table(as_path(source), known) if is_path else table_in_memory(source, known)
    check_chosen(columns, LABEL_COLUMNS["votes"], [sheet])
    cells = read_columns(sheet, "votes", sheet.match(LABEL_COLUMNS["votes"], columns))
    return LabelTable("votes", pd.DataFrame({"criterion": DEFAULT_CRITERION} | cells), sheet.name)


def labelled_pairs(table: LabelTable, stories: Sequence[Story]) -> tuple[list[Pair], list[Failure]]:
    """Each pair once, however many raters saw it and in whichever order."""
    if table.kind != "votes":
        raise InputError(f"{table.source} holds {table.kind}. --pairs needs a table of votes.")
    if not stories and "left_text" not in table.frame:
        raise InputError(
            f"{table.source} names stories and does not hold them. Give the corpus too."
        )
    finder = _Finder(stories)
    pairs: dict[frozenset[Subject], Pair] = {}
    failures: dict[str, Failure] = {}
    columns = [name for name in _NAMING if name in table.frame]
    for record in table.frame[columns].drop_duplicates().to_dict("records"):
        cells = {name: cell for name, cell in record.items() if isinstance(cell, str)}
        try:
            left, right = (finder.subject(cells, side) for side in _SIDES)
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


def labelled_criteria(table: LabelTable, rubric: Rubric) -> list[str]:
    """Those of the rubric's criteria that people voted on."""
    voted = set(map(bare_name, table.frame["criterion"].unique()))
    return [each.name for each in rubric.criteria if bare_name(each.name) in voted]


def notes_on_labels(table: LabelTable, rubric: Rubric) -> Iterator[str]:
    """Where the judge was asked something other than people were."""
    asked = [criterion.name for criterion in rubric.criteria]
    known = set(map(bare_name, asked))
    if missed := [n for n in table.frame["criterion"].unique() if bare_name(n) not in known]:
        yield (
            f"The judge was asked about {listed(asked)}, and not about people's {listed(missed)}. "
            "A rubric file with those criteria (--rubric) would ask it the same as them."
        )
    if "prompt" in table.frame and not rubric.show_prompt:
        yield "The judge was not shown the prompts. If people were, add --show-prompt."


class _Finder:
    def __init__(self, stories: Sequence[Story]) -> None:
        self._by_id = {story.id: story for story in stories}
        self._by_system: dict[tuple[str, str | None], list[Story]] = defaultdict(list)
        for story in stories:
            for prompt in {None, story.prompt_id, story.prompt and prompt_id_of(story.prompt)}:
                self._by_system[story.system, prompt].append(story)
        self._subjects: dict[Story, Subject] = {}

    def subject(self, cells: Cells, side: str) -> Subject:
        story = self._story(cells, side)
        if reason := story.unreadable:
            raise LookupError(f"{story.id}: {reason}")
        # The table's own id for the prompt lets the judge's votes join back to it.
        story = replace(story, prompt_id=cells.get("prompt_id", story.prompt_id))
        if story not in self._subjects:
            self._subjects[story] = Subject(story)
        return self._subjects[story]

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
