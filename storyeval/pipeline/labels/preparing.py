"""From a user's table to rows that have all that is known about their stories."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from storyeval.core import InputError, LabelTable, counted, listed
from storyeval.corpus import Corpus, load, load_labels
from storyeval.stats.votes import OUTCOMES, implied_votes, merge_orders, row_keys
from storyeval.text.words import count_words


def story_facts(stories: Any) -> pd.DataFrame | None:
    """The id, system, prompt and length of each story of a corpus."""
    if stories is None:
        return None
    corpus = stories if isinstance(stories, Corpus) else load(stories)
    rows = [(s.id, s.system, s.prompt_id, float(count_words(s.prose))) for s in corpus]
    return pd.DataFrame(rows, columns=["story_id", "system", "prompt_id", "words"])


def prepare(
    source: Any, facts: pd.DataFrame | None, columns: Mapping[str, str] | None = None
) -> LabelTable:
    """Read a table and complete it. Votes gain `outcome`; the notes are only this step's."""
    table = load_labels(source, columns=columns)
    frame = table.frame.copy(deep=False)
    notes = [note for note in table.notes if note.startswith("Warning")]
    if table.kind == "votes":
        frame["outcome"] = frame["winner"].map(OUTCOMES).astype(float)
        for side in ("left", "right"):
            if f"{side}_text" in frame and f"{side}_words" not in frame:
                texts = frame[f"{side}_text"]
                frame[f"{side}_words"] = texts.map({t: count_words(t) for t in texts.dropna()})
    if facts is not None:
        sides = ("left", "right") if table.kind == "votes" else ("",)
        unknown = {name for side in sides for name in _complete(frame, facts, side)}
        if unknown:
            notes.append(
                f"{table.source}: {counted(len(unknown), 'story')} not found among the stories "
                f"given ({listed(sorted(unknown), 3)})."
            )
    return replace(table, frame=frame, notes=tuple(notes))


def _complete(frame: pd.DataFrame, facts: pd.DataFrame, side: str) -> Iterable[str]:
    """Fill one side's blanks from the corpus, and return the stories that it lacks."""
    story, system, words = "story_id", "system", "words"
    if side:
        story, system, words = f"{side}_id", side, f"{side}_words"
    found = pd.Series(float("nan"), index=frame.index)
    if story in frame:
        found = frame[story].map(_positions(facts["story_id"]))
        # A folder's stories are `system/name`, where a table is likely to say just `name`.
        found = found.fillna(frame[story].map(_positions(facts["story_id"].str.split("/").str[-1])))
    name = frame[story] if story in frame else frame[system]
    if system in frame and "prompt_id" in frame:
        by_prompt = frame[system] + "/" + frame["prompt_id"]
        known = facts["system"] + "/" + facts["prompt_id"].fillna("")
        found = found.fillna(by_prompt.map(_positions(known)))
        name = frame.get(story, by_prompt)
    if side and story in frame:
        frame[system] = frame[system].mask((frame[system] == frame[story]) & found.notna())
    for column, fact in ((system, "system"), ("prompt_id", "prompt_id"), (words, "words")):
        values = found.map(facts[fact])
        if values.notna().any():
            frame[column] = frame[column].fillna(values) if column in frame else values
    return map(str, name[found.isna()].dropna().unique())


def _positions(keys: pd.Series) -> dict[str, int]:
    counts = Counter(keys)
    return {key: position for position, key in enumerate(keys) if counts[key] == 1}


def default_rater(table: LabelTable) -> str:
    return Path(table.source).stem


def systems_in(table: LabelTable) -> set[str]:
    columns = [name for name in ("system", "left", "right") if name in table.frame]
    return {name for column in columns for name in table.frame[column].dropna().unique()}


def check_names(wanted: Iterable[str], known: Collection[str], what: str) -> None:
    for name in wanted:
        if name not in known:
            choices = f"Use one of: {listed(sorted(known), 20)}." if known else "They name none."
            raise InputError(f"The labels have no {what} named {name!r}. {choices}")


def without_systems(table: LabelTable, systems: Collection[str]) -> LabelTable:
    columns = [name for name in ("system", "left", "right") if name in table.frame]
    if not systems or not columns:
        return table
    frame = table.frame[~table.frame[columns].isin(list(systems)).any(axis=1)]
    if frame.empty:
        raise InputError(f"{table.source}: no rows are left without {listed(systems)}.")
    return replace(table, frame=frame)


def only(table: LabelTable, column: str, names: Collection[str]) -> LabelTable:
    """The rows of some criteria or raters; all of them if none is named."""
    if not names:
        return table
    known = set(table.frame[column].dropna()) if column in table.frame else set()
    check_names(names, known, column)
    return replace(table, frame=table.frame[table.frame[column].isin(list(names))])


def is_metric(frame: pd.DataFrame) -> pd.Series:
    if "kind" not in frame:
        return pd.Series(False, index=frame.index)
    return frame["kind"].str.casefold().eq("metric")


def as_votes(kind: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Any labels as votes: each rater's own, between stories on one prompt or in one ranking."""
    if kind == "votes":
        return merge_orders(frame)
    if kind == "rankings":
        scored = frame.assign(score=-frame["rank"])
        return implied_votes(scored, ("group", "prompt_id", "rater", "criterion"))
    story = row_keys(frame, ("story_id", "system", "rater", "criterion"))
    means = frame.assign(score=frame["score"].groupby(story).transform("mean"))
    once = means[~pd.Series(story).duplicated().to_numpy()]
    return implied_votes(once, ("prompt_id", "rater", "criterion"))
