"""Filling a label table's blanks from the stories themselves."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from storyeval.corpus import load
from storyeval.corpus.identity import text_key
from storyeval.corpus.sources import Source
from storyeval.text.words import count_words


def story_facts(stories: Source) -> pd.DataFrame:
    """`text_id` is the id that a story has in a sheet which holds its text."""
    rows = [
        (s.id, s.system, s.prompt_id, float(count_words(s.prose)), f"t{text_key(s.text)}")
        for s in load(stories)
    ]
    return pd.DataFrame(rows, columns=["story_id", "system", "prompt_id", "words", "text_id"])


def complete(frame: pd.DataFrame, facts: pd.DataFrame, side: str) -> Iterable[str]:
    """Fill one side's blanks from the corpus, and return the stories that it lacks."""
    story, system, words = "story_id", "system", "words"
    if side:
        story, system, words = f"{side}_id", side, f"{side}_words"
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
