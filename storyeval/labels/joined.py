"""Cleaning and joining people's and judges' tables, for `validate`, `calibrate` and `rank`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, Note, counted, listed, option
from storyeval.labels.join import JudgeLabels, item_names, items_of, join
from storyeval.labels.judge_tables import JudgeTable, check_judge_scales, name_judges
from storyeval.labels.matching import HumanLabels, from_ratings, from_votes, pairs_from_ratings
from storyeval.labels.scales import Scale, scales_of, within_scale
from storyeval.labels.select import (
    failures_except,
    filter_rows,
    separate_human_labels,
    without_systems,
)
from storyeval.stats.votes import as_votes

_MAX_JOIN_NOTES = 5


@dataclass(frozen=True, eq=False)
class JoinedLabels:
    people: HumanLabels
    judges: tuple[JudgeLabels, ...]
    scales: dict[str, Scale]
    """Each criterion's scale, if people gave ratings."""
    notes: tuple[Note, ...]
    failures: tuple[Failure, ...]

    @property
    def join_notes(self) -> list[Note]:
        return list(_join_notes(self.judges))


def join_labels(
    human: LabelTable,
    tables: Sequence[LabelTable],
    *,
    stage: str,
    scale: Scale | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
    only: Sequence[int] | None = None,
) -> JoinedLabels:
    """Drop excluded and off-scale labels, then align each judge's labels with people's items.

    `only` keeps some of the items, by the positions that they have without it.
    """
    notes = [note for table in (human, *tables) for note in table.notes]
    every = separate_human_labels(human, tables, notes)
    human, *tables = without_systems(every, exclude_systems)
    named = list(name_judges(tables, list(human.frame["criterion"].unique()), notes))
    scales = scales_of(human, scale)
    others = set(human.frame["criterion"])
    human = filter_rows(human, "criterion", criteria)
    others -= set(human.frame["criterion"])
    human, _ = within_scale(human, scale, stage, notes)
    failures = list(human.failures)
    people = _people(human, notes)

    def wanted(rows: pd.DataFrame, table: JudgeTable) -> pd.DataFrame:
        rows = rows[~rows["criterion"].isin(others)]
        return rows if only is None else rows[np.isin(items_of(rows, table, people), [-1, *only])]

    for index, (source, table) in enumerate(zip(tables, named, strict=True)):
        rows, blank = wanted(table.rows, table), wanted(table.blank, table)
        failures += failures_except(source, table.blank.drop(blank.index))
        named[index] = replace(table, rows=rows, blank=blank)
    people = people if only is None else people.only(only)
    pairs = people if people.are_pairs else None
    judges: list[JudgeLabels] = []
    for table in sorted(named, key=lambda table: table.kind != "ratings"):
        table, failed = check_judge_scales(
            table, scales, stated=scale is not None, stage=stage, notes=notes
        )
        failures += failed
        if table.kind != "ratings" and pairs is None:
            pairs = pairs_from_ratings(people)
            text = "Votes are compared with the order of people's mean ratings on each prompt."
            notes.append(Note.info("votes_against_ratings", text))
        target = pairs if table.kind != "ratings" and pairs else people
        found = list(join(table, target)) if len(target.items) and len(table.rows) else []
        if only is None and not any(judge.values for judge in found):
            raise _no_overlap_error(human, target, table.source, table.rows)
        judges += found
        with_failures = {*table.blank["judge"], *table.off_scale["judge"]}
        if all_failed := with_failures - {judge.name for judge in found}:
            text = f"no figures for {listed(sorted(all_failed))}: every label failed."
            notes.append(Note.warning("all_labels_failed", text))
    scales = {} if people.are_pairs else scales
    return JoinedLabels(people, tuple(judges), scales, tuple(notes), tuple(failures))


def _join_notes(judges: Sequence[JudgeLabels]) -> Iterator[Note]:
    """One line for all the judges that failed to join in the same way."""
    alike: dict[str, list[str]] = {}
    for judge in judges:
        each, parts = judge.join, []
        if each.judge_only:
            rows, example = counted(each.judge_only, "row"), each.judge_only_examples[0]
            parts.append(f"{rows} that people did not label (such as {example})")
        if each.human_only:
            items, example = (
                counted(each.human_only, judge.people.noun),
                each.human_only_examples[0],
            )
            parts.append(f"{items} that only people labelled (such as {example})")
        if each.other_criteria:
            parts.append(f"{counted(each.other_criteria, 'row')} on criteria that people lack")
        if parts:
            alike.setdefault("; ".join(parts), []).append(each.judge)
    for text, names in list(alike.items())[:_MAX_JOIN_NOTES]:
        yield Note.info("rows_not_joined", f"Not joined for {listed(names, 3)}: {text}.")
    if rest := sum(map(len, list(alike.values())[_MAX_JOIN_NOTES:])):
        yield Note.info(
            "more_rows_not_joined",
            f"Some rows did not join for {counted(rest, 'more judge')} too; `joins` has them.",
        )


def _people(human: LabelTable, notes: list[Note]) -> HumanLabels:
    rows = human.frame if human.kind == "ratings" else as_votes(human.kind, human.frame)
    if rows.empty:
        raise InputError(f"{human.source}: no group holds two systems, so nothing was compared.")
    if human.kind == "ratings":
        people = from_ratings(rows)
    else:
        people = from_votes(rows, as_shown=human.kind == "votes")
    names_stories = not people.are_pairs or not {"prompt_id", "left_id"}.isdisjoint(rows)
    if not names_stories and rows["criterion"].value_counts().max() > len(people.items):
        notes.append(
            Note.warning(
                "no_prompts",
                f"{human.source} has no prompts, so all votes on the same two names count as "
                "votes on one pair of stories. If there were several pairs, add a prompt column.",
            )
        )
    elif repeats := len(rows) - len(people.labels):
        notes.append(
            Note.info(
                "repeats_averaged",
                f"{human.source}: {counted(repeats, 'repeat')} averaged with the same rater's "
                f"earlier label of the same {people.noun}.",
            )
        )
    return people


def _no_overlap_error(
    human: LabelTable, people: HumanLabels, source: str, rows: pd.DataFrame
) -> InputError:
    if rows.empty:
        return InputError(
            f"{source}: no score is left on people's scale and criteria. Check {option('scale')}."
        )
    if rows["criterion"].isna().all():
        own, theirs = (
            listed(map(repr, names.unique())) for names in (rows["asked"], human.frame["criterion"])
        )
        example = option("columns", {"rater": "Ann,Bo"})
        raters = f" If people's columns are raters, name them, as in {example}."
        return InputError(
            f"{source}: none of its criteria ({own}) is one of people's ({theirs}). "
            f"Name them alike.{raters if human.wide else ''}"
        )
    examples = [
        listed(map(repr, dict.fromkeys(item_names(frame.head(50)))), 1).partition(" and ")[0]
        for frame in (rows.assign(story_id=rows.get("story_id", rows.get("system"))), people.items)
    ]
    return InputError(
        f"{source}: none of its rows joins {human.source}; it has {examples[0]} where people have "
        f"{examples[1] or 'no two stories on one prompt'}. "
        f"Use the same ids, or give {option('stories')}."
    )
