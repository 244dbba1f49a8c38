"""Texts that were once misread, through the command line."""

import json

import pytest

import storyeval

INN = """\
Clara St. John ran the inn at the crossing. Clara St. John had green eyes and a quick temper.

Edwin St. Clair arrived on the evening coach. Mr. St. Clair had blue eyes and no luggage.

At supper she poured the wine herself. Miss St. John's brown eyes never left his hands.
"""
LETTERS = """\
**LETTER 1** *October 12, 1898* **Dougal to Mither**

The light is steady and the sea is calm.

**LETTER 2** *October 28, 1898* **Mither to Dougal**

Wear your wool socks, son.
"""
BATTERY = """\
(Phone flashes 5% battery.)

I walked on down the road and looked for a charger.

(Phone flashes again: 4% battery.)
"""
OPTIONS = """\
I had a choice to make.

Option A: The Enthusiastic Approach. I would smile and wave at her.

Option B: The Casual Approach. I would nod and walk on.
"""


def test_st_in_a_surname_divides_neither_the_name_nor_the_sentence(cli, write, tmp_path):
    draft, bible = write("draft.txt", INN), tmp_path / "bible.md"
    checked = cli("check", draft, "--json", "--write-bible", bible)
    [finding] = json.loads(checked.out)["stories"][0]["findings"]
    assert finding["entity"] == "Clara St. John"
    earlier, later = (passage["quote"] for passage in finding["evidence"])
    assert "green eyes" in earlier
    assert "brown eyes" in later
    people = [line for line in bible.read_text().splitlines() if line.startswith("## ")]
    assert people == ["## Clara St. John", "## Edwin St. Clair"]
    [scores] = storyeval.score(draft, metrics=["sentences"]).to_frame().to_dict("records")
    assert scores["sentences"] == 6


@pytest.mark.parametrize("text", [LETTERS, BATTERY, OPTIONS], ids=["letters", "battery", "options"])
def test_a_series_is_no_contradiction(cli, write, text):
    checked = cli("check", write("draft.txt", text), "--json", "--min-confidence", 0)
    assert json.loads(checked.out)["stories"][0]["findings"] == []
