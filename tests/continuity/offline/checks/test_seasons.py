import pytest

ERRORS = [
    "It was a [February] morning, and Hester lit the stove. | The [July] sun beat on the yard.",
    "The [autumn] wind shook the sign. | Barnaby stepped out into the [spring] sunshine.",
    "It was the middle of [winter]. | The [August] sun beat on the yard.",
]
SOUND = [
    "The March wind shook the sign. | The April rain filled the butt.",
    "The February wind shook the sign. | Five months later, the July sun beat on the yard.",
    "The February wind shook the sign. | Hester remembered the July sun.",
    "The winter wind shook the sign. | Her laugh was like a summer breeze.",
    "The February wind shook the sign. | Months later, the July sun beat on the yard.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("date_time", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
