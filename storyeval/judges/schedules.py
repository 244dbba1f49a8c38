"""Which stories are compared with which."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from storyeval.core import InputError, choose, counted, listed
from storyeval.judges.passages import Reader

Pair = tuple[Reader, Reader]


def by_prompt(readers: Sequence[Reader]) -> list[list[Reader]]:
    """Stories with no prompt are comparable only if each system wrote just one."""
    groups: dict[str | None, list[Reader]] = defaultdict(list)
    for reader in readers:
        groups[reader.story.prompt_id].append(reader)
    unprompted = groups.get(None, [])
    if len({reader.story.system for reader in unprompted}) < len(unprompted):
        del groups[None]
    return list(groups.values())


def all_pairs(readers: Sequence[Reader], baseline: str | None = None) -> list[Pair]:
    """Each two stories by different systems on one prompt, or just those with the baseline."""
    if baseline is not None:
        choose(baseline, dict.fromkeys(reader.story.system for reader in readers), "system")
    return [
        (first, second)
        for group in by_prompt(readers)
        for first, second in combinations(group, 2)
        if first.story.system != second.story.system
        and baseline in (None, first.story.system, second.story.system)
    ]


def nothing_to_compare() -> InputError:
    return InputError(
        "There is nothing to compare: no two systems have a story for the same prompt. "
        "Give the stories a system and a prompt or prompt_id, or rate each alone with --rubric."
    )


def left_out_notes(readers: Sequence[Reader], groups: Sequence[Sequence[Reader]]) -> list[str]:
    compared = {reader.story.id for group in groups for reader in group}
    alone = [reader.story.id for reader in readers if reader.story.id not in compared]
    stories = f"{counted(len(alone), 'story')} ({listed(alone, 3)})"
    return [f"Left out, with no rival on the prompt: {stories}."] if alone else []
