"""Completing label tables from the stories, and from their own rows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from storyeval.core import LabelTable
from storyeval.corpus import load
from storyeval.corpus.identity import prompt_id_of, text_key
from storyeval.corpus.sources import Source
from storyeval.text.words import count_words


def story_facts(stories: Source) -> pd.DataFrame:
    """`text_id` and `wording_id` are what a story and its prompt are called in a sheet which
    holds their texts."""
    return pd.DataFrame(
        {
            "story_id": story.id,
            "system": story.system,
            "prompt_id": story.prompt_id,
            "words": float(count_words(story.prose)),
            "text_id": f"t{text_key(story.text)}",
            "wording_id": prompt_id_of(story.prompt) if story.prompt else None,
        }
        for story in load(stories)
    )


def complete(frame: pd.DataFrame, facts: pd.DataFrame, side: str) -> Iterable[str]:
    """Fill one side's blanks from the corpus, and return the stories that it lacks."""
    story, system, words = "story_id", "system", "words"
    if side:
        story, system, words = f"{side}_id", side, f"{side}_words"
    if "prompt_id" in frame:
        worded = facts[["wording_id", "prompt_id"]].dropna().drop_duplicates()
        ids = worded.drop_duplicates("wording_id", keep=False).set_index("wording_id")["prompt_id"]
        frame["prompt_id"] = frame["prompt_id"].mask(
            frame["prompt_id"].isin(ids.index), frame["prompt_id"].map(ids)
        )
    name = frame[story if story in frame else system]
    found = name.map(_positions(facts["story_id"]))
    if story in frame:
        # A folder's stories are `system/name`, where a table is likely to say just `name`.
        for keys in (facts["story_id"].str.split("/").str[-1], facts["text_id"]):
            found = found.fillna(name.map(_positions(keys)))
    if side:
        # A side that names a story takes that story's id and system, so that other tables join it.
        is_story = (frame[system] == name) & found.notna()
        if is_story.any():
            frame[story] = frame.get(story, name).mask(found.notna(), found.map(facts["story_id"]))
            frame[system] = frame[system].mask(is_story)
    if system in frame and "prompt_id" in frame:
        by_prompt = frame[system] + "/" + frame["prompt_id"]
        known = facts["system"] + "/" + facts["prompt_id"].fillna("")
        found = found.fillna(by_prompt.map(_positions(known)))
        name = frame.get(story, by_prompt)
    for column, fact in ((system, "system"), ("prompt_id", "prompt_id"), (words, "words")):
        values = found.map(facts[fact])
        if values.notna().any():
            frame[column] = frame[column].fillna(values) if column in frame else values
    return map(str, name[found.isna()].dropna().unique())


def _positions(keys: pd.Series) -> dict[str, int]:
    counts = Counter(keys)
    return {key: position for position, key in enumerate(keys) if counts[key] == 1}


def with_blanks_filled(table: LabelTable) -> LabelTable:
    """A story whose system or prompt is given in only some of its ratings is still one story."""
    rows = table.frame
    for column in ("system", "prompt_id") if table.kind == "ratings" else ():
        if column in rows and rows[column].isna().any():
            by_story = rows.groupby("story_id")[column]
            known = by_story.transform("first").where(by_story.transform("nunique") == 1)
            rows = rows.assign(**{column: rows[column].fillna(known)})
    return replace(table, frame=rows)
