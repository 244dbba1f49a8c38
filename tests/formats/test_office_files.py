"""Files as pandoc 2.17 and LibreOffice 7.4 save them. fixtures/office/README.md describes each."""

from pathlib import Path

import pytest

import storyeval
from storyeval import InputError, load
from storyeval.labels.reader import load_labels
from storyeval.text.scenes import split_scenes

OFFICE = Path(__file__).parents[1] / "fixtures" / "office"

LAMP = "Nora Vale’s eyes were green. She lit the lamp."
VERSE = "The tide comes in,\nthe tide goes out."
LATE = "It was late. Nora Vale’s brown eyes watched the tide."
EVENING = "Evening A sign hung on the door."
FERRY = (
    f"The Lamp {LAMP} {VERSE} * * * {EVENING} Fare Pence One way Four The Boat {LATE} Row. Rest."
)


@pytest.mark.parametrize(
    ("name", "title"),
    [("pandoc.docx", "The Ferry 2020-01-01"), ("pandoc-2.epub", ""), ("pandoc-3.epub", "")],
)
def test_a_book_gives_its_prose_and_nothing_else(name, title):
    [story] = load(OFFICE / name)
    assert story.text.split() == f"{title} {FERRY}".split()
    assert {LAMP, VERSE, LATE} <= set(story.text.split("\n\n"))
    assert [each.label for each in story.segments] == ["The Lamp", "The Boat"]


def test_an_edited_manuscript_with_numbered_headings():
    [story] = load(OFFICE / "writer.docx")
    chapters = {s.label: story.text[s.start : s.end].split("\n\n") for s in story.segments}
    assert chapters == {
        "Chapter 1": [LAMP, "No boats after dark.", VERSE, "One way", "Four pence"],
        "Chapter 2": [f"{LATE} The gulls had gone home."],
        "The Quay": ["The Quay", "She tied up."],
        "Chapter 3 The Road": ["The Road", "She walked home."],
    }
    assert story.text.startswith(f"The Ferry\n\n{LAMP}")
    assert "Chapter 2" in [scene.title for scene in split_scenes(story)]


@pytest.mark.parametrize(
    ("name", "chapter"),
    [("writer.docx", "Chapter 2"), ("writer.epub", "The Boat"), ("pandoc-2.epub", "The Boat")],
)
def test_a_finding_is_located_by_chapter_and_phrase(name, chapter):
    [story] = storyeval.check(OFFICE / name).to_dict()["stories"]
    later = story["findings"][0]["evidence"][1]["where"]
    assert later.endswith(f"{name}, {chapter}, at “Nora Vale’s brown eyes watched the”")


def test_a_workbook_reads_as_it_is_shown():
    assert [(s.id, s.system, s.prompt, s.text) for s in load(OFFICE / "calc.xlsx")] == [
        ("007", "a", "A door", "Café?\n\nNo."),
        ("20240105123456", "b", "A door", "It’s shut."),
    ]
    table = load_labels(OFFICE / "calc.xlsx#Ratings")
    assert table.frame[["story_id", "prompt_id", "rater", "score"]].to_numpy().tolist() == [
        ["007", "2020-01-05", "1", 3.5],
        ["20240105123456", "2020-01-05", "1", 2],
    ]
    assert [failure.id.rpartition("#")[2] for failure in table.failures] == ["Ratings, row 6"]
    with pytest.raises(InputError, match=r"Typed, row 2: .* turn a typed 4/5 into a date"):
        load_labels(OFFICE / "calc.xlsx#Typed")
