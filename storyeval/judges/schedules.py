"""Which stories are compared with which."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from storyeval.core import InputError, choose, counted, listed
from storyeval.judges.passages import Subject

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
