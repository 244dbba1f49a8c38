"""Which items a system uses more than chance would have it.

An item counts once a prompt, so that neither a loop nor ten samples of one prompt make a habit.
Were there no habits, an item's uses would fall to each system by its share of all uses.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from storyeval.metrics.summaries import Summaries
from storyeval.text.ngrams import Hashes, distinct

FEWEST_PROMPTS = 3
LEAST_RATIO = 3
FALSE_DISCOVERIES = 0.05

Counts = NDArray[np.intp]


@dataclass(frozen=True)
class Habits:
    """One system's frequent items, the surest first."""

    items: Hashes
    own: Counts
    others: Counts
    first_story: Counts
    beyond_chance: NDArray[np.bool_]


def find_habits(summaries: Summaries) -> dict[str, Habits]:
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, listing in enumerate(summaries.listings):
        members[listing.system, listing.cluster].append(position)
    systems = {name: code for code, name in enumerate(dict.fromkeys(s for s, _ in members))}
    # Numbered system by system, so that sorting by prompt also sorts by system.
    system_of, prompt_of = np.zeros((2, len(summaries)), np.int32)
    uses = np.zeros(len(systems))
    for code, key in enumerate(sorted(members, key=lambda key: systems[key[0]])):
        system_of[members[key]], prompt_of[members[key]] = systems[key[0]], code
        uses[systems[key[0]]] += len(distinct(np.concatenate([summaries[i] for i in members[key]])))
    expected = uses / max(1, uses.sum())

    parts, tests = [], 0
    for hashes, owners in summaries.pooled():
        part, frequent = _candidates(hashes, owners, system_of, prompt_of, expected)
        parts.append(part)
        tests += len(systems) * frequent
    items, story, own, others = map(np.concatenate, zip(*parts, strict=True))
    p = special.bdtrc(own - 1, own + others, expected[system_of[story]])
    order = np.argsort(p, kind="stable")
    # Benjamini and Hochberg's procedure.
    accepted = p[order][p[order] * tests <= FALSE_DISCOVERIES * np.arange(1, len(p) + 1)]
    columns = (items, own, others, story, p <= accepted.max(initial=-1))
    rows = {name: order[system_of[story[order]] == code] for name, code in systems.items()}
    return {name: Habits(*(column[each] for column in columns)) for name, each in rows.items()}


def _candidates(
    hashes: Hashes, owners: Any, system_of: Any, prompt_of: Any, expected: NDArray[np.float64]
) -> tuple[tuple[Any, ...], int]:
    """The (item, first story, own uses, others' uses) worth a test, and how many items might be."""
    order = np.lexsort((prompt_of[owners], hashes))
    hashes, owners = hashes[order], owners[order]
    once = _changes(hashes) | _changes(prompt_of[owners])
    hashes, owners = hashes[once], owners[once]
    item_starts = np.flatnonzero(_changes(hashes))
    totals = np.diff(item_starts, append=len(hashes))
    starts = np.flatnonzero(_changes(hashes) | _changes(system_of[owners]))
    own = np.diff(starts, append=len(hashes))
    starts, own = starts[own >= FEWEST_PROMPTS], own[own >= FEWEST_PROMPTS]
    others = totals[item_starts.searchsorted(starts, side="right") - 1] - own
    share = expected[system_of[owners[starts]]]
    kept = own * (1 - share) >= LEAST_RATIO * others * share
    part = hashes[starts[kept]], owners[starts[kept]], own[kept], others[kept]
    return part, int(np.count_nonzero(totals >= FEWEST_PROMPTS))


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """True at the first of each run of equal values."""
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes
