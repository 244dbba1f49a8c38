from pathlib import Path

import pytest

from storyeval.atlas.bible_reading import read_canon
from storyeval.pipeline.checking import check

FIXTURES = Path(__file__).parents[1] / "fixtures" / "check"
OPENING = "The ferry was late. Mara Quill stood on the pier and waited for it.\n\n"


@pytest.mark.parametrize(("name", "line"), [("bible-v1.md", 7), ("bible-v1.json", 9)])
def test_the_first_format_still_opens_and_a_dream_is_not_canon(name, line):
    [fact] = read_canon(FIXTURES / name)
    assert (fact.entity, fact.aliases, fact.line) == ("Mara Quill", ("Mara",), line)
    assert (fact.attribute, fact.value) == ("eye colour", "green")


def test_a_bible_keeps_a_character_of_whom_only_the_name_is_known(tmp_path):
    check([f"{OPENING}Mara sighed, and Mara waited."]).write_bible(tmp_path / "bible.md")
    [finding] = check(["Mara Finch came home."], bible=tmp_path / "bible.md").stories[0].findings
    assert (finding.kind, finding.canon.quote) == ("name", "name: Mara Quill")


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
