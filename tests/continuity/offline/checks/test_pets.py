import pytest

ERRORS = [
    ("object", "Hester kept a [cat] named Tibbald. | Hester fed Tibbald, her [dog], at the door."),
    ("name", "Sam had a dog named [Biscuit]. | Sam whistled for his dog, [Pepper], and set off."),
]
SOUND = [
    "Sam had a dog named Biscuit. | Sam whistled for his other dog, Pepper, and set off.",
    "Sam had a dog named Biscuit. | Hester whistled for her dog, Pepper, and set off.",
]


@pytest.mark.parametrize(("kind", "story"), ERRORS)
def test_the_error_is_reported_with_both_passages(expect, kind, story):
    expect(kind, story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
