"""The names under which the columns of ratings, votes and rankings turn up."""

from storyeval.core.label_table import LabelKind
from storyeval.corpus.story_rows import PROMPT_NAMES
from storyeval.formats.sheet import Names
from storyeval.formats.tables import SYSTEM_NAMES

_SHARED: Names = {
    "prompt_id": ("question_id",),
    "prompt": PROMPT_NAMES,
    "rater": (
        *("rater_id", "worker", "worker_id", "annotator", "annotator_id", "judge"),
        *("participant", "participant_id", "expert", "evaluator", "reviewer"),
    ),
    "criterion": ("criteria", "dimension", "aspect"),
    "kind": (),
}


def _side(side: str, letter: str, digit: str) -> Names:
    def spelt(*stems: str) -> tuple[str, ...]:
        endings = [f"{stem}_{mark}" for mark in (letter, side, digit) for stem in stems]
        return (*endings, *(f"{side}_{stem}" for stem in stems))

    return {
        side: (*spelt("system", "model"), letter),
        f"{side}_id": (*spelt("id", "story_id"), f"story_{letter}_id", f"{letter}_id"),
        f"{side}_text": spelt("story", "text", "response", "output"),
        f"{side}_words": spelt("words"),
    }


LABEL_COLUMNS: dict[LabelKind, Names] = {
    "votes": {
        **_side("left", "a", "1"),
        **_side("right", "b", "2"),
        "winner": ("preference", "preferred", "choice", "vote", "verdict", "better", "label"),
        "pair_id": (),
        **_SHARED,
    },
    "rankings": {
        "group": ("group_id", "ranking_id"),
        "system": SYSTEM_NAMES,
        "rank": ("ranking", "place"),
        **_SHARED,
    },
    "ratings": {
        "story_id": ("id", "example_id", "item_id", "item", "story"),
        "score": ("rating", "value", "grade", "label"),
        "system": SYSTEM_NAMES,
        "words": ("word_count", "n_words", "num_words"),
        **_SHARED,
    },
}

LABEL: dict[LabelKind, str] = {"votes": "winner", "ratings": "score", "rankings": "rank"}
"""The column that holds the label itself."""

NAME_COLUMNS = (("system", "left", "right"), ("criterion",), ("rater",))
"""Columns of names, in the groups that must spell them alike."""
