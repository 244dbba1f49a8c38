import pytest

ERRORS = [
    "Hester wrote to her [brother] every week. | Hester was an [only child].",
    "I missed my [sister] badly. | I had never had a [sibling].",
    "Barnaby carried his [daughter] to bed. | Barnaby had no wife and no [children].",
]
SOUND = [
    "Hester wrote to her brother every week. | Hester wished she were an only child.",
    "Hester wrote to her brother every week. | Hester had no sisters.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("kinship", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
