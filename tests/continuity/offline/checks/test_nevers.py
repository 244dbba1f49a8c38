import pytest

ERRORS = [
    "Hester [rode] the mule to market. | Hester had [never] ridden a mule.",
    '"Good morning, [Hester]," Barnaby said. | Barnaby had [never] met Hester.',
]
SOUND = [
    "Hester rode the mule to market. | Hester had never ridden a mule so fast.",
    "Hester rode the mule to market. | Barnaby had never ridden a mule.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("event", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
