import pytest

ERRORS = [
    "Hester kept a [cat] named Tibbald. | Hester fed Tibbald, her [dog], at the door.",
    "Hester tuned her [violin] for the recital. | After the recital Hester put her [cello] away.",
    "Hester ordered a [coffee] and sat by the stove. | Hester sipped her [cider] by the stove.",
    "Barnaby’s father had died in the [coal] mine. | Barnaby would not go near the [salt] "
    "mine where his father died.",
]
SOUND = [
    "Hester tuned her violin for the recital. | After the recital Hester put her fiddle away.",
    "Hester tuned her violin. | A cello stood in the pawnshop window.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("object", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
