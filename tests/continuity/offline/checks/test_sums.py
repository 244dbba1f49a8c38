import pytest

ERRORS = [
    "Hester had [three] aunts: [Judith], Mabel, Clara and Ruth.",
    "Barnaby had [twelve] arrows. He lost three in the reeds. He had [eight] left.",
    "There were [ten] loaves. They ate four, leaving [five].",
    "Kit had [ten] coins. He spent four on bread. That left him [seven].",
]
SOUND = [
    "Hester had four aunts: Judith, Mabel, Clara and Ruth.",
    "Barnaby had twelve arrows. He lost three in the reeds. He had nine left.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("quantity", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
