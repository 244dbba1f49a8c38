import pytest

ERRORS = [
    "Barnaby, the village [baker], rose at four. | We sent for Barnaby, the [blacksmith].",
    "The village [baker], a stout man named Barnaby, rose at four. | Barnaby, the "
    "[plumber], waved.",
    "Hester worked as a [nurse] in the port. | Hester was a [lawyer], and a good one.",
    "The ship’s [navigator], Ilse, took a bearing. | Ilse, our [geologist], shook her head.",
    "[Sergeant] Okonedo saluted. Okonedo waited. | [Lieutenant] Okonedo came in from the rain.",
    "I have been a [carpenter] all my life. | As a [pharmacist], I know how to measure.",
    "My mother is a [nurse]. | My mother, an [accountant], came home late.",
]
SOUND = [
    "Hester was a surgeon. | Hester was the only doctor for miles.",
    "Barnaby, the village baker, rose at four. | Barnaby swung the tray like a blacksmith.",
    'Hester was a nurse. | "I am a lawyer," Hester lied.',
    "Hester was a nurse. | Hester quit her job that spring and studied hard. | Hester was "
    "a lawyer.",
    "Sergeant Okonedo saluted. | Okonedo was promoted in June. | Lieutenant Okonedo came in.",
    "Hester was a nurse. | As a waitress, Hester had learned to listen.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("occupation", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
