import csv
import json
import math
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.core import InputError, Segment, Span, Story, counted, listed
from storyeval.core.files import to_json, unguard_cell, write_table, write_text
from storyeval.core.wording import figure


def test_json_is_strict():
    value = {"a": math.nan, "b": (np.float32(0.5), np.inf), "c": np.arange(2)}
    assert json.loads(to_json(value)) == {"a": None, "b": [0.5, None], "c": [0, 1]}


@given(st.text("'=+-@\ta ", min_size=1, max_size=5))
def test_a_cell_is_never_a_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_table(path, [{"name": text, "score": -1.5}])
    with path.open(encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)
    assert row["name"][0] not in "=+-@\t"
    assert (unguard_cell(row["name"]), row["score"]) == (text, "-1.5")


def test_a_full_disk_leaves_the_old_file(write, monkeypatch):
    path = write("out.txt", "old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_text(path, "new")
    assert [(each.name, each.read_text()) for each in path.parent.iterdir()] == [("out.txt", "old")]


def test_prose_blanks_skipped_segments_and_keeps_offsets():
    story = Story("s", "Me:\nhi\nOnce.", segments=(Segment(0, 6, "user"), Segment(7, 12, "scene")))
    assert story.prose == "   \n  \nOnce."
    assert Span(7, 12).line(story.text) == 3


def test_wording():
    assert [counted(1, "story"), counted(1200, "story"), counted(2, "day")] == [
        "1 story",
        "1,200 stories",
        "2 days",
    ]
    assert [listed("a"), listed("abc"), listed("abcd", 2)] == ["a", "a, b and c", "a, b and 2 more"]
    assert [figure(x) for x in (None, 1234.5, 12.34, -0.0001)] == ["–", "1,234", "12.3", "0.000"]
