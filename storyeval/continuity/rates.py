"""Error rates and Group Relative Rank by system, after ConStory-Bench (Li et al., 2026)."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from storyeval.continuity.result import CheckedStory, Document
from storyeval.stats.means import Mean, mean_with_interval

_PER = 10_000

SUBTYPES = {
    "name": "naming",
    "age": "quantity",
    "quantity": "quantity",
    "appearance": "appearance",
    "object": "appearance",
    "kinship": "memory",
    "occupation": "memory",
    "event": "memory",
    "life_status": "causal logic",
    "possession": "causal logic",
    "place": "geography",
    "date_time": "absolute time",
    "knowledge": "knowledge",
    "ability": "fluctuating skill",
    "world_rule": "core rules",
}
"""The nearest of ConStory-Bench's subtypes to each kind of finding."""


def system_rates(stories: Sequence[CheckedStory], seed: int) -> list[Document]:
    """A row a system, the lowest rate first. Intervals resample prompts."""
    rated: dict[str, list[CheckedStory]] = {each.story.system: [] for each in stories}
    left_out: defaultdict[str, int] = defaultdict(int)
    for each in stories:
        if each.is_complete:
            rated[each.story.system].append(each)
        else:
            left_out[each.story.system] += 1
    ranks = _ranks({system: own for system, own in rated.items() if own})
    rows = []
    for system, own in rated.items():
        prompts = [each.story.prompt_id or each.story.id for each in own]
        found = [each.findings or () for each in own]
        counts = {
            "findings_per_10k": [len(each) for each in found],
            "subtypes_per_10k": [len({SUBTYPES[f.kind] for f in each}) for each in found],
        }
        row: Document = {
            "system": system,
            "stories": len(own),
            "left_out": left_out[system],
            "words": sum(each.words for each in own),
            "findings": sum(map(len, found)) if own else None,
        }
        for name, numbers in counts.items():
            rates = [_PER * n / each.words for n, each in zip(numbers, own, strict=True)]
            row |= _columns(name, mean_with_interval(rates, prompts, seed))
        rank = mean_with_interval(list(ranks[system].values()), list(ranks[system]), seed)
        rows.append(row | _columns("group_relative_rank", rank) | {"ranked_prompts": rank.n})
    return sorted(rows, key=lambda r: (not r["stories"], r["findings_per_10k"], r["system"]))


def _columns(name: str, mean: Mean) -> Document:
    # When every prompt gives the same value, resampling claims a certainty that no sample has.
    low, high = (None, None) if mean.low == mean.high else (mean.low, mean.high)
    return {name: mean.mean, f"{name}_low": low, f"{name}_high": high}


def _ranks(rated: dict[str, list[CheckedStory]]) -> defaultdict[str, dict[str, float]]:
    """Each system's rank by words / (1 + findings), on the prompts that every system has."""
    merits: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
    for system, own in rated.items():
        for each in own:
            if each.story.prompt_id is not None:
                merit = each.words / (1 + len(each.findings or ()))
                merits[each.story.prompt_id].setdefault(system, []).append(merit)
    ranks: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for prompt, group in merits.items():
        if len(group) == len(rated) > 1:
            means = {system: fmean(values) for system, values in group.items()}
            for system, mean in means.items():
                ranks[system][prompt] = 1 + sum(other > mean for other in means.values())
    return ranks
