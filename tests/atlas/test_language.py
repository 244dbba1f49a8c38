import pytest

from storyeval.atlas.language import looks_english
from storyeval.corpus import load


@pytest.mark.parametrize(
    "sentence",
    [
        "Sie war so müde, dass sie in der Küche am Tisch einschlief, als es Abend wurde. ",
        "Zij was in de tuin toen het begon te regenen, en had haar jas niet bij zich. ",
        "Ella no sabía a dónde iba el tren, y me miró sin decir una palabra. ",
        "Она ушла домой. ",
        "她回家了。",
    ],
)
def test_other_languages_are_noticed(sentence):
    assert not looks_english(sentence * 8)


def test_english_stories_get_no_warning(data):
    assert all(looks_english(story.prose) for story in load(data / "longform" / "stories.jsonl"))
    assert looks_english("Run!")


def test_a_loop_does_not_make_english_foreign():
    opening = "She said that it was late, and they walked to the end of the pier with his dog. "
    assert looks_english(opening + "Rain fell. " * 5000)
    assert looks_english("Rain fell. " * 5000)
