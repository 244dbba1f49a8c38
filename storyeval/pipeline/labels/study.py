"""People's table and the judges' tables, read, cleaned and joined: where `validate`,
`calibrate` and `rank --human` all start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from storyeval.core import Failure, InputError, LabelTable, counted, listed
from storyeval.pipeline.labels import people as humans
from storyeval.pipeline.labels import selecting
from storyeval.pipeline.labels.joining import Judge, describe, join
from storyeval.pipeline.labels.judges import name_judges, on_scale
from storyeval.pipeline.labels.people import People
from storyeval.pipeline.labels.scales import Scale, implied_scale, off_scale
from storyeval.pipeline.labels.unlabelled import failures_but
from storyeval.stats.votes import as_votes

_NOTED_JOINS = 5


@dataclass(frozen=True, eq=False)
class Study:
    people: People
    judges: tuple[Judge, ...]
    scales: dict[str, Scale]
    """Each criterion's scale, if people gave ratings."""
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]


def study(
    human: LabelTable,
    tables: Sequence[LabelTable],
    *,
    stage: str,
    scale: Scale | None = None,
    criteria: Sequence[str] = (),
    exclude_systems: Sequence[str] = (),
) -> Study:
    every = [human, *tables]
    notes = [note for table in every for note in table.notes]
    human, *tables = selecting.without_systems(every, exclude_systems)
    named = list(name_judges(tables, list(human.frame["criterion"].unique()), notes))
    scales = _scales(human, scale)
    others = set(human.frame["criterion"]) - set(criteria) if criteria else set()
    human = selecting.only(human, "criterion", criteria)
    failures = list(human.failures)
    for index, (source, table) in enumerate(zip(tables, named, strict=True)):
        rows, blank = (each[~each["criterion"].isin(others)] for each in (table.rows, table.blank))
        failures += failures_but(source, table.blank.drop(blank.index))
        named[index] = replace(table, rows=rows, blank=blank)
    people = _people(human, scale, stage, failures)
    pairs = people if people.are_pairs else None
    judges: list[Judge] = []
    for table in sorted(named, key=lambda table: table.kind != "ratings"):
        table, failed = on_scale(table, scales, stated=scale is not None, stage=stage, notes=notes)
        failures += failed
        if table.kind != "ratings" and pairs is None:
            pairs = humans.pairs_from_ratings(people)
            notes.append("Votes are set against the order of people's mean ratings on each prompt.")
        target = pairs if table.kind != "ratings" and pairs else people
        found = list(join(table, target)) if len(target.items) and len(table.rows) else []
        if not any(judge.values for judge in found):
            raise _nothing_joins(human, target, table.source, table.rows)
        judges += found
        if all_failed := {*table.blank["judge"], *table.off_scale["judge"]} - {
            j.name for j in found
        }:
            notes.append(
                f"Warning: no figures for {listed(sorted(all_failed))}: every label failed."
            )
    return Study(
        people,
        tuple(judges),
        scales if not people.are_pairs else {},
        (*notes, *_join_notes(judges)),
        tuple(failures),
    )


def _scales(human: LabelTable, stated: Scale | None) -> dict[str, Scale]:
    rows = human.frame
    if stated is not None:
        return dict.fromkeys(rows["criterion"].unique(), stated)
    if human.kind != "ratings":
        return {}
    # One criterion's few ratings may miss an end of the scale that the others show.
    is_yes_no = rows["score"].isin([0, 1]).groupby(rows["criterion"]).transform("all")
    is_yes_no &= bool((rows["score"] == 0).any())
    return {
        criterion: scale
        for _, part in rows.groupby(is_yes_no)
        for scale in [implied_scale(part["score"])]
        for criterion in part["criterion"].unique()
    }


def _people(human: LabelTable, scale: Scale | None, stage: str, failures: list[Failure]) -> People:
    rows = human.frame
    if human.kind != "ratings":
        votes = as_votes(human.kind, rows)
        if votes.empty:
            raise InputError(
                f"{human.source}: no group holds two systems, so nothing was compared."
            )
        return humans.from_votes(votes, as_shown=human.kind == "votes")
    if scale is not None:
        outside, failed = off_scale(rows, scale, stage)
        if outside.all():
            raise InputError(f"{human.source}: every score is outside {scale}. Check --scale.")
        rows = rows[~outside]
        failures += failed
    return humans.from_ratings(rows)


def _nothing_joins(
    human: LabelTable, people: People, source: str, rows: pd.DataFrame
) -> InputError:
    if rows.empty:
        return InputError(
            f"{source}: no score is left on people's scale and criteria. Check --scale."
        )
    if rows["criterion"].isna().all():
        theirs = listed(map(repr, human.frame["criterion"].unique()))
        return InputError(
            f"{source}: none of its criteria is one of people's ({theirs}). Name them alike."
        )
    examples = [
        listed(map(repr, dict.fromkeys(describe(frame.head(50)))), 1).partition(" and ")[0]
        for frame in (rows.assign(story_id=rows.get("story_id", rows.get("system"))), people.items)
    ]
    return InputError(
        f"{source}: none of its rows joins {human.source}; it has {examples[0]} where people have "
        f"{examples[1] or 'no two stories on one prompt'}. Use the same ids, or give --stories."
    )


def _join_notes(judges: Sequence[Judge]) -> Iterator[str]:
    """One line for all the judges that failed to join in the same way."""
    alike: dict[str, list[str]] = {}
    for judge in judges:
        each, noun = judge.join, "pair" if judge.people.are_pairs else "story"
        parts = []
        if each.judge_only:
            examples = f"such as {each.judge_only_examples[0]}"
            parts.append(
                f"{counted(each.judge_only, 'row')} that people did not label ({examples})"
            )
        if each.human_only:
            examples = f"such as {each.human_only_examples[0]}"
            parts.append(f"{counted(each.human_only, noun)} that only people labelled ({examples})")
        if each.other_criteria:
            parts.append(f"{counted(each.other_criteria, 'row')} on criteria that people lack")
        if parts:
            alike.setdefault("; ".join(parts), []).append(judge.name)
    for text, names in list(alike.items())[:_NOTED_JOINS]:
        yield f"Not joined for {listed(names, 3)}: {text}."
    if rest := sum(map(len, list(alike.values())[_NOTED_JOINS:])):
        yield f"Some rows did not join for {counted(rest, 'more judge')} too; `joins` has them."
