"""Making judges and people run the same way, and noticing a person who does not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from storyeval.core import LabelTable, Note, listed, option
from storyeval.labels.direction import (
    is_lower,
    mark_lower,
    opposed_pairs,
)
from storyeval.labels.join import JudgeLabels
from storyeval.labels.scales import Scale, scales_of
from storyeval.labels.select import as_names, is_metric


def with_directions(
    tables: Sequence[LabelTable], names: Sequence[str], scale: Scale | None
) -> list[LabelTable]:
    """People's table and then the judges', with `better` filled in and people all one way."""
    stated: dict[bool, set[str]] = {True: set(), False: set()}
    own = []
    for table in tables:
        rows = table.frame
        if "better" in rows:
            # Which way a metric goes with people is measured, unless the user says.
            rows = rows.assign(better=rows["better"].mask(is_metric(rows)))
            stated[True] |= set(rows["criterion"][is_lower(rows)])
            stated[False] |= set(rows["criterion"][rows["better"] == "higher"])
        own.append(replace(table, frame=rows))
    # A rubric's question runs the same way when people answer it.
    people, *judges = mark_lower(own, [*as_names(names), *stated[True] - stated[False]])
    rows = people.frame
    lower = is_lower(rows)
    odd = lower & ~lower.groupby(rows["criterion"]).transform("all")
    if odd.any():
        ends = rows["criterion"].map({c: sum(s) for c, s in scales_of(people, scale).items()})
        label, ends = {"ratings": ("score", ends), "votes": ("outcome", 1)}.get(
            people.kind, ("rank", 0)
        )
        turned = {label: rows[label].mask(odd, ends - rows[label])}
        people = replace(people, frame=rows.assign(**turned, better=rows["better"].mask(odd)))
    return [people, *judges]


def lower_criteria(people: LabelTable) -> set[str]:
    lower = is_lower(people.frame).groupby(people.frame["criterion"]).all()
    return set(lower.index[lower])


def prefers_lower(judge: JudgeLabels, criterion: str) -> bool:
    return "better" in judge.rows and bool(is_lower(judge.rows_on(criterion)).any())


def opposed_raters(people: LabelTable) -> Iterator[Note]:
    """Name the people whose ratings clearly fall as the others' rise."""
    rows = people.frame
    if people.kind != "ratings" or "rater" not in rows:
        return
    if opposed := opposed_pairs(rows):
        names = listed(f"{rater} on {criterion}" for rater, criterion in opposed)
        yield Note.warning(
            "opposed_raters",
            f"some ratings fall as the other people's rise: {names}. If a rater's scale is "
            f"reversed, give {option('lower_is_better', [opposed[0][0]])}.",
        )
