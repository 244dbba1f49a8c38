"""Leaving out rows that are copies, such as those of a second download.

Two rows that agree are copies only if something says that they are one label: a row id, or a
named rater and a named item. Anonymous votes that agree are just votes.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from storyeval.core import LabelTable, Note, counted
from storyeval.core.formatting import bare_name
from storyeval.core.label_table import REQUIRED_COLUMNS
from storyeval.labels.columns import LABEL
from storyeval.labels.select import failures_except, unlabelled_rows
from storyeval.stats.votes import row_keys

_ROW_ID = re.compile(r"(?:row|vote|rating|label|annotation|assignment|response|battle|uu)?id")
_ITEM_COLUMNS = ("story_id", "group", "prompt_id", "pair_id", "left_id")
_ANSWER_COLUMNS = ("outcome", "winner_id", "reason", "evidence", "failure", "failure_id")
_MAX_CHANGED_SHARE = 0.1
_MIN_ANONYMOUS_ITEMS = 20


def without_copies(tables: Sequence[LabelTable]) -> list[LabelTable]:
    """Tables of one kind that are read as one, with each label kept once."""
    # Downloads grow, so the longest file is the latest.
    order = sorted(range(len(tables)), key=lambda index: (-len(tables[index].frame), -index))
    parts = {
        (index, is_blank): unlabelled_rows(tables[index]) if is_blank else tables[index].frame
        for index in order
        for is_blank in (False, True)
    }
    is_copy = _copies(pd.concat(parts, names=["file", "blank", "row"]), tables[0])
    copies = is_copy.index[is_copy].to_frame(index=False)
    kept = list(tables)
    for index, own in copies.groupby("file"):
        table, blank = tables[index], parts[index, True]
        gone = own["row"][own["blank"]]
        text = f"{table.source}: left out {counted(len(own), 'row')} that other rows repeat."
        kept[index] = replace(
            table,
            frame=table.frame.drop(own["row"][~own["blank"]]).reset_index(drop=True),
            unlabelled=blank.drop(gone),
            failures=failures_except(table, blank.loc[gone]),
            notes=(*table.notes, Note.warning("copied_rows", text)),
        )
    return kept


def _copies(rows: pd.DataFrame, table: LabelTable) -> pd.Series:
    label = LABEL[table.kind]
    is_copy = pd.Series(False, rows.index)
    about = [name for name in rows if name not in (label, *_ANSWER_COLUMNS)]
    ids = [name for name in about if _ROW_ID.fullmatch(bare_name(name))]
    has_id, has_rater, has_item = (
        rows.filter(names).notna().any(axis=1).to_numpy(bool)
        for names in (ids, ["rater"], _ITEM_COLUMNS)
    )
    named = has_rater & (has_item | has_id)
    suspect = named | has_id | (table.kind != "votes")
    # The standard columns rule out most rows, before any long text is compared.
    standard = [*REQUIRED_COLUMNS[table.kind], *_ITEM_COLUMNS, "rater", "criterion"]
    suspect &= rows.duplicated([name for name in about if name in standard], keep=False).to_numpy()
    if not suspect.any():
        return is_copy
    rows, named, has_id = rows[suspect], named[suspect], has_id[suspect]
    file = pd.Series(rows.index.get_level_values("file"))
    # With nothing else to go by, each file is a rater.
    known = rows[about].astype(str).assign(_file=file.mask(named | has_id, -1).to_numpy())
    key = row_keys(known, list(known))
    answers = pd.DataFrame({"key": key, "label": rows[label].to_numpy()})

    def repeats(among: np.ndarray, max_changed: float, min_items: int = 0) -> np.ndarray:
        """Repeats that often differ were asked for, and then those that agree are no copies."""
        given = answers[among].groupby("key")["label"].agg(["count", "nunique"])
        differ = given["nunique"][given["count"] > 1] > 1
        are_copies = len(differ) >= min_items and differ.sum() <= max_changed * len(differ)
        found: np.ndarray = among & are_copies & answers.duplicated().to_numpy()
        return found

    found = repeats(named, _MAX_CHANGED_SHARE) | repeats(~named & has_id, 0)
    if answers["label"].nunique() > 1:
        # People never give the same ratings to so many different stories.
        found |= repeats(~named & ~has_id, 0, _MIN_ANONYMOUS_ITEMS)
    if "kind" in rows:
        # A person's later download replaces the earlier, even where an answer was changed.
        is_earlier = (file != file.groupby(key).transform("first")).to_numpy()
        found |= named & (rows["kind"] == "human").to_numpy() & is_earlier
    is_copy[suspect] = found
    return is_copy
