import pytest

ERRORS = [
    "Hester woke her daughter. Hester gave her [daughter] a bowl. | Hester stroked her "
    "[niece]’s forehead.",
]
SOUND = [
    "Hester woke her daughter. Hester gave her daughter a bowl. | Hester wrote to her niece.",
    "Hester woke her daughter. Hester gave her daughter a bowl. | Hester shook her uncle’s hand.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("kinship", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
