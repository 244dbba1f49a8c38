from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.api import check
from storyeval.continuity.bible.build import Bible, Citation
from storyeval.continuity.bible.reader import read_canon
from storyeval.continuity.bible.writer import write_bible
from storyeval.core import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures" / "check"
OPENING = "The ferry was late. Mara Quill stood on the pier and waited for it.\n\n"


@pytest.mark.parametrize(("name", "line"), [("bible-v1.md", 8), ("bible-v1.json", 10)])
def test_the_first_format_still_opens_and_a_dream_is_not_canon(name, line):
    [fact] = read_canon(FIXTURES / name)
    assert (fact.entity, fact.aliases, fact.line) == ("Mara Quill", ("Mara",), line)
    assert (fact.attribute, fact.value) == ("eye colour", "green")


def test_a_bible_keeps_a_character_of_whom_only_the_name_is_known(tmp_path):
    check([f"{OPENING}Mara sighed, and Mara waited."]).write_bible(tmp_path / "bible.md")
    [finding] = check(["Mara Finch came home."], bible=tmp_path / "bible.md").stories[0].findings
    assert (finding.kind, finding.canon.quote) == ("name", "name: Mara Quill")


@pytest.mark.parametrize(
    "fact", ["- eyes: grey", "- name: Odile Marchetti", "- brother: Luc", "She keeps the bakery."]
)
def test_a_character_with_an_unusual_name_is_held_to_it(write, fact):
    bible = write("bible.md", f"## Odile Marchetti\n{fact}")
    stories = ["Odile Ferrand swept the step.", "Odile Marchetti swept the step. Odile smiled."]
    broken, kept = check(stories, bible=bible).stories
    [finding] = broken.findings
    assert "Odile Marchetti becomes Odile Ferrand" in finding.message
    assert kept.findings == ()


def test_a_stand_in_for_a_name_in_the_bible_is_found_but_a_newcomer_is_not(write):
    bible = write("bible.md", "## Mr. Halloran\nHe keeps the shop.")
    stories = ["Mr. Hanratty smiled and nodded.", "Mr. Quist smiled and nodded."]
    assert [each.finding_count for each in check(stories, bible=bible).stories] == [1, 0]


def test_an_authors_notes_are_read_as_they_come(write):
    notes = (
        "The town has one bridge.\r\n\r\n### **Mara** ###\r\nShe is a nurse. She was born\r\n"
        "in Leith.\r\n**Age:** 34\r\n* never learnt to swim\r\n<!-- ask\r\nabout this -->\r\n"
    )
    canon = read_canon(write("notes.md", notes))
    assert [(each.line, each.worded) for each in canon] == [
        (1, "The town has one bridge."),
        (4, "Mara: She is a nurse."),
        (4, "Mara: She was born in Leith."),
        (6, "Mara: Age: 34"),
        (7, "Mara: never learnt to swim"),
    ]


@pytest.mark.parametrize(
    "notes",
    [
        "# Characters\n## Mara\n### Appearance\n- Eyes: green\n## Bo\n### Looks\nHair: red",
        "Mara\n====\nEyes: green\n\n---\n\n**Bo**\n\n- Hair: red",
        "Mara:\n  Appearance:\n  - Eyes: green\nBo:\n  - Hair: red",
        "Name: Mara\nEyes: green\nName: Bo\nHair: red",
        "# Cast\n| Name | Eyes | Hair |\n|---|---|---|\n| Mara | green | |\n| Bo | – | red |",
        "## Mara\n| Fact | Value |\n|-|-|\n| Eyes | green |\n## Bo\n| | |\n|-|-|\n| Hair | red |",
    ],
)
def test_facts_go_to_their_owners_however_notes_are_laid_out(write, notes):
    canon = read_canon(write("notes.md", notes))
    facts = [(each.entity, each.attribute, each.value) for each in canon]
    assert facts == [("Mara", "eyes", "green"), ("Bo", "hair", "red")]


MARKS = [*'#|>:-*\\[<.\r\n\x1b\x85{}"', " ", "\n", "Mara", "name", "<!--", "-->", "## ", "(dreamt)"]
ODD_TEXT = st.lists(st.sampled_from(MARKS), max_size=25).map("".join)


@given(ODD_TEXT, st.sampled_from(["b.md", "b.json"]))
def test_any_bible_is_read_or_refused(tmp_path_factory, text, name):
    path = tmp_path_factory.mktemp("bible") / name
    path.write_text(text, encoding="utf-8")
    with suppress(InputError):
        assert all(each.quote.strip() and each.line >= 1 for each in read_canon(path))


@given(ODD_TEXT, st.sampled_from(["b.md", "b.json"]))
def test_no_text_in_a_written_bible_becomes_canon_of_its_own(tmp_path_factory, odd, name):
    stated = [Citation(0, 1, 1, 1, quote=odd, where=odd, by=odd)]
    facts = [
        {"attribute": f"a{odd}", "value": f"v{odd}", "stance": ["dreamt"], "stated": stated},
        {"attribute": "eyes", "value": "green", "stance": [], "stated": stated},
    ]
    path = tmp_path_factory.mktemp("bible") / name
    entity = {"name": "Mara", "aliases": [f"M{odd}"], "facts": facts}
    entity |= {"id": "c1", "type": "Character", "titles": [], "narrator": False}
    write_bible(path, Bible(story=odd, entities=[entity]))
    assert [each.worded for each in read_canon(path)] == ["Mara: eyes: green"]


@pytest.mark.parametrize(
    ("name", "canon"),
    [
        ("canon.md", "## Mara Quill\n- eyes: green"),
        ("canon.md", "## Mara Quill\nShe has green eyes."),
        ("canon.txt", "Mara Quill has green eyes."),
        ("canon.json", '{"entities": [{"name": "Mara Quill", "facts": {"eye_color": "green"}}]}'),
    ],
)
def test_the_offline_rules_hold_a_story_to_canon(write, name, canon):
    breach = "Mara's brown eyes narrowed against the wind."
    stories = [OPENING + breach, OPENING + breach.replace("brown", "green")]
    broken, kept = check(stories, bible=write(name, canon)).stories
    [finding] = broken.findings
    assert (finding.kind, [each.quote for each in finding.evidence]) == ("appearance", [breach])
    assert "green" in finding.canon.quote
    assert kept.findings == ()


@pytest.mark.parametrize(
    ("first", "sequel"),
    [
        ("Mara had a scar on her left cheek.", "Mara touched the scar on her right cheek."),
        ("Mara had no children.", "Mara kissed her daughter."),
        ("Mara waved to her brother Tom.", "Mara waved to her cousin Tom."),
        ("Mara lifted her brass lantern.", "Mara lifted her tin lantern."),
    ],
)
def test_a_written_bible_holds_a_sequel_and_not_its_own_story(tmp_path, first, sequel):
    check([OPENING + first]).write_bible(bible := tmp_path / "bible.md")
    kept, broken = check([OPENING + first, OPENING + sequel], bible=bible, min_confidence=0).stories
    assert kept.findings == ()
    assert [each.evidence[0].quote for each in broken.findings] == [sequel]
