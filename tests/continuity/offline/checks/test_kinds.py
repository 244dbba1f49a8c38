import pytest

ERRORS = [
    "Simone taught [chemistry] at the high school. | Simone taught [history] at the high school.",
    "Hester tuned her [violin] for the recital. | After the recital Hester put her [cello] away.",
    "Hester ordered a [coffee] and sat by the stove. | Hester sipped her [cider] by the stove.",
    "Barnaby’s father had died in the [coal] mine. | Barnaby would not go near the [salt] "
    "mine where his father died.",
    "Hester picked a [plum]. She turned the plum over. | Hester walked home with the [peach].",
    "Hester was a [law] student. | Hester took notes, ever the good [chemistry] student she was.",
]
SOUND = [
    "Hester tuned her violin for the recital. | After the recital Hester put her fiddle away.",
    "Hester tuned her violin. | A cello stood in the pawnshop window.",
    "The abbey’s north tower had fallen. | Barnaby searched the abbey’s south tower.",
    "Hester Orr, a law student, sat down. | Barnaby Pike, a chemistry student, stood up.",
    "Barnaby tasted copper. | The tin taste of the water stayed.",
    "The wax seal showed an owl. | The wax seal bore the notary’s fox.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("object", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
