import pytest

ERRORS = [
    "It was [Monday]. Hester scrubbed the step. / The next morning, [Thursday], she "
    "scrubbed it again.",
    '"Today is [Friday]," said Hester. | It was [Sunday], and the shops were shut.',
    "They left on [Monday], 3 May. | They landed on [Monday], 6 May.",
    "It was [Tuesday]. Hester waited. / Two days later, on [Saturday], the letter came.",
    "They arrived on [Friday]. / Three days later, on [Sunday], they left.",
]
SOUND = [
    "It was Monday. Hester scrubbed the step. / The next morning, Tuesday, she scrubbed it again.",
    "They left on Monday, 3 May. | They landed on Thursday, 6 May.",
    "It was Monday. Hester waited. / Weeks passed. / It was Friday, and the letter came.",
    "It was Monday. | Hester had seen him last Friday.",
    "They arrived on Friday. / Three days later, on Monday, they left.",
    "They arrived on Friday. / They left on Monday.",
    "On Monday morning Clara took the train north. / The following day, Tuesday, she "
    "reached the coast.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("date_time", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
