import pytest

ERRORS = [
    ("age", "Hester was born in [1901]. | In 1930 Hester was [forty] years old."),
    ("age", "Barnaby was born in [1950]. | It was 1980. Barnaby was [twenty-two] years old."),
    ("date_time", "The year was [1960]. | The dam was built in 1940, [thirty-five] years ago."),
    ("age", "Clara was born in [1900] and died in 1960. | Clara was [eighty] when she died."),
]
SOUND = [
    "Hester was born in 1901. | In 1930 Hester was twenty-eight years old.",
    "The year was 1960. | The dam was built in 1940, twenty years ago.",
    "Clara was born in 1900 and died in 1960. | Clara was sixty when she died.",
]


@pytest.mark.parametrize(("kind", "story"), ERRORS)
def test_the_error_is_reported_with_both_passages(expect, kind, story):
    expect(kind, story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
