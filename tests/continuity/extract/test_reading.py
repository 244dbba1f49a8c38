import pytest

from storyeval.continuity.extract.reading import Reading
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.core import Story
from storyeval.text.parsing import parse

SCREENPLAY = (
    "INT. BOATHOUSE - NIGHT / HESTER ORR (40) hangs a BRASS LAMP on a hook. BERNARD PIKE (60) "
    "drags in a RED TRUNK. / HESTER\nIs that yours? / PIKE\nI found it. / WAITER (O.S.)\nLast "
    "orders. / HESTER\nYou stole it. / PIKE\nMy back says otherwise."
)


def read(paragraphs):
    story = Story("story", paragraphs.replace(" / ", "\n\n"))
    return Reading(StoryGraph(story), parse(story.prose))


def cast(paragraphs):
    return [person.name for person in read(paragraphs).referents.people if person.names]


def last(reading, text):
    return [token for token in reading.tokens if token.text == text][-1]


def test_a_person_s_names_and_titles_are_gathered():
    reading = read("Dr. Elizabeth Orr rang. Then Lizzy waited. Dr. Orr nodded to Mr. Orr.")
    assert reading.graph.entities.find("Lizzy").aliases >= {"Dr. Elizabeth Orr", "Dr. Orr"}


@pytest.mark.parametrize(
    ("story", "people"),
    [
        ("Mr. Orr nodded to Mrs. Orr.", ["Mr. Orr", "Mrs. Orr"]),
        ("Ann Orr nodded. Ann Pike frowned.", ["Ann Orr", "Ann Pike"]),
        ("Sergeant Orr nodded to Private Orr.", ["Sergeant Orr", "Private Orr"]),
        ("Mary nodded. At ten Martha came in.", ["Mary", "Martha"]),
        ("Old Bram nodded. Young Bram frowned.", ["Old Bram", "Young Bram"]),
        ("Tom Orr nodded. Tom Orr Jr. frowned at him.", ["Tom Orr", "Tom Orr Jr"]),
    ],
)
def test_namesakes_stay_apart(story, people):
    assert cast(story) == people


def test_a_name_that_two_people_share_is_not_a_sure_mention():
    reading = read("Ann Orr met Ann Pike. Ann Orr nodded. Ann Pike frowned. Then Ann left.")
    assert reading.sureness(last(reading, "Ann")) < reading.sureness(last(reading, "Pike"))


@pytest.mark.parametrize(
    "rest",
    [
        '"Shit," she said. "Shit! Shit, shit."',
        '"Pshaw!" she said. "I\'ll—I\'ll go, and then I\'ll—"',
        "Her phone lit up. Then Instagram suggested a recipe, and DoorDash offered a coupon.",
        "She chopped the sage. Sage smelled of home, and so did Thyme.",
        "Basil went in first. Rosemary went in last.",
        "She looked into Hold 1. Then Hold 2 groaned, and Hold 3 leaked.",
        "Saltwater filled her boots. Thunder rolled.",
        'They all watched Hester. "Tell Hester to come," they said to Hester. I tell no lies.',
        "The sign said Hester Hester. She read it twice.",
    ],
)
def test_oaths_brands_herbs_and_openers_are_not_people(rest):
    assert cast(f"Hester nodded. {rest}") == ["Hester"]


def test_places_and_ships_are_not_people():
    reading = read("Hester sailed from Cooper Street aboard the Widgeon. She lived in Leeds.")
    assert {entity.name: str(entity.type) for entity in reading.graph.entities} == {
        "Hester": "Character",
        "Cooper Street": "Location",
        "Widgeon": "Vehicle",
        "Leeds": "Location",
    }


def test_a_screenplay_s_capitals_are_people_only_if_they_have_cues():
    assert cast(SCREENPLAY) == ["Hester Orr", "Bernard Pike"]


def test_a_cue_names_the_speaker():
    reading = read(SCREENPLAY)
    speakers = [turn.speaker.name for turn in reading.referents.turns]
    assert speakers == ["Hester Orr", "Bernard Pike", "the waiter", "Hester Orr", "Bernard Pike"]
    assert reading.entity(last(reading, "My")).name == "Bernard Pike"
    assert reading.graph.entities.narrator is None


@pytest.mark.parametrize(
    ("story", "mention", "meant"),
    [
        ("Hester met Bernard. He bowed.", "He", "Bernard"),
        ("Hester met Judith. She bowed.", "She", "Hester"),
        ("Judith sat down. Hester kissed her.", "her", "Judith"),
        ("Judith sat down. Hester took off her hat.", "her", "Hester"),
        ("Captain Orr stood up. Hester waited. The captain coughed.", "captain", "Captain Orr"),
        ("Hester called her brother, Bernard. / Hester missed her brother.", "brother", "Bernard"),
        ('"Bernard, I need you," Hester said.', "I", "Hester"),
        ('"Bernard, I need you," Hester said.', "you", "Bernard"),
        ('Judith smiled. Hester frowned. "Ask Clara. She knows."', "She", "Clara"),
    ],
)
def test_coreference(story, mention, meant):
    reading = read(story)
    assert reading.person(last(reading, mention)).name == meant


def test_speakers_by_tag_action_and_turn():
    reading = read(
        '"Is it far?" asked Hester. / Bernard shrugged. "A mile." / "Uphill?" / "All the way." / '
        '"Then carry me," Hester said. "No," said Bernard.'
    )
    assert [(turn.speaker.name, turn.basis) for turn in reading.referents.turns] == [
        ("Hester", "tag"),
        ("Bernard", "action"),
        ("Hester", "turn"),
        ("Bernard", "turn"),
        ("Hester", "tag"),
        ("Bernard", "tag"),
    ]


def test_the_narrator_has_the_name_that_others_call():
    reading = read(
        'I knocked. / "Come in, Hester," Bernard said. / I sat. / "Tea, Hester?" he asked.'
    )
    assert reading.graph.entities.narrator.name == "Hester"
    assert reading.person(last(reading, "I")).name == "Hester"
