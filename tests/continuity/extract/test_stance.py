import pytest

from storyeval.continuity.extract.stance import stance_of
from storyeval.text.parsing import parse


@pytest.mark.parametrize(
    ("story", "flags"),
    [
        ("Hester was a nurse.", set()),
        ("Hester'd been a nurse.", set()),
        ("Hester was not a nurse.", {"negated"}),
        ("If Hester were a nurse, she would know.", {"supposed"}),
        ("Was Hester a nurse?", {"supposed"}),
        ("Hester fussed like a nurse.", {"supposed"}),
        ("Hester dreamt of the ward. She was a nurse.", {"dreamt"}),
        ("Hester dreamt of the ward. She woke. She was a nurse.", set()),
        ("Hester used to be a nurse.", {"remembered"}),
    ],
)
def test_stance(story, flags):
    parsed = parse(story)
    nurse = next(token for token in parsed.tokens if token.text == "nurse")
    assert set(stance_of(nurse, parsed.sentences).names) == flags
