import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.offline.reader.numbers import find_numbers
from storyeval.text.parsing import parse


def word(reading, text, nth=0):
    return [token for token in reading.tokens if token.text == text][nth]


def test_a_person_s_names_and_titles_are_gathered(read):
    reading = read(
        "Dr. Elizabeth Orr rang. Lizzy waited. | Dr. Orr left. Mr. Orr nodded to Mrs. Orr."
    )
    cast = [{name.with_title for name in person.names} for person in reading.people]
    assert cast[0] >= {"Dr. Elizabeth Orr", "Lizzy", "Dr. Orr"}
    assert {"Mr. Orr"} in cast


def test_places_and_ships_are_not_people(read):
    reading = read("Hester sailed from Cooper Street aboard the Widgeon. She lived in Leeds.")
    types = {" ".join(words): str(kind) for words, kind in reading.referents.name_types.items()}
    assert types == {
        "Hester": "Character",
        "Cooper Street": "Location",
        "Widgeon": "Vehicle",
        "Leeds": "Location",
    }


@pytest.mark.parametrize(
    ("story", "mention", "meant"),
    [
        ("Hester met Bernard. He bowed.", "He", "Bernard"),
        ("Hester met Judith. She bowed.", "She", "Hester"),
        ("Judith sat down. Hester kissed her.", "her", "Judith"),
        ("Judith sat down. Hester took off her hat.", "her", "Hester"),
        ("Captain Orr stood up. Hester waited. The captain coughed.", "captain", "Captain Orr"),
        (
            "Hester called her brother, Bernard. | Hester missed her own dear brother.",
            "brother",
            "Bernard",
        ),
        ('"Bernard, I need you," Hester said.', "I", "Hester"),
        ('"Bernard, I need you," Hester said.', "you", "Bernard"),
        ('Judith smiled. Hester frowned. "Ask Clara. She knows."', "She", "Clara"),
    ],
)
def test_coreference(read, story, mention, meant):
    reading = read(story)
    assert reading.person(word(reading, mention, -1)).name == meant


def test_speakers_by_tag_action_and_turn(read):
    reading = read(
        '"Is it far?" asked Hester. / Bernard shrugged. "A mile." / "Uphill?" / "All the way." / '
        '"Then carry me," Hester said. "No," said Bernard.'
    )
    turns = [(turn.speaker.name, turn.basis) for turn in reading.referents.turns]
    assert turns == [
        ("Hester", "tag"),
        ("Bernard", "action"),
        ("Hester", "turn"),
        ("Bernard", "turn"),
        ("Hester", "tag"),
        ("Bernard", "tag"),
    ]


def test_the_narrator_has_the_name_that_others_call(read):
    reading = read(
        'I knocked. / "Come in, Hester," Bernard said. / I sat. / "Tea, Hester?" he asked.'
    )
    assert reading.world.entities.narrator.name == "Hester"
    assert reading.person(word(reading, "I")).name == "Hester"


@pytest.mark.parametrize(
    ("story", "flags"),
    [
        ("Hester was a nurse.", set()),
        ("Hester'd been a nurse.", set()),
        ("Hester was not a nurse.", {"negated"}),
        ("If Hester were a nurse, she would know.", {"supposed"}),
        ("Was Hester a nurse?", {"supposed"}),
        ("Hester fussed like a nurse.", {"supposed"}),
        ("Hester dreamt of the ward. She was a nurse.", {"dreamt"}),
        ("Hester dreamt of the ward. She woke. She was a nurse.", set()),
        ("Hester used to be a nurse.", {"remembered"}),
    ],
)
def test_stance(read, story, flags):
    reading = read(story)
    stance = reading.stance(word(reading, "nurse"))
    assert {
        flag for flag in ("negated", "supposed", "dreamt", "remembered") if getattr(stance, flag)
    } == flags


ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
ONES += " sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def spelt(number):
    for size, name, joint in ((1000, " thousand", " "), (100, " hundred", " and ")):
        if number >= size:
            high, rest = divmod(number, size)
            return spelt(high) + name + (joint + spelt(rest) if rest else "")
    if number < 20:
        return ONES.split()[number - 1]
    return TENS.split()[number // 10 - 2] + (f"-{spelt(number % 10)}" if number % 10 else "")


@given(st.integers(1, 999_999))
def test_a_number_reads_the_same_in_words_and_in_figures(number):
    tokens = parse(f"We had {spelt(number)} geese, yes, {number:,} geese.").tokens
    assert [each.value for each in find_numbers(tokens)] == [number, number]
