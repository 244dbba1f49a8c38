import pytest

ERRORS = [
    "The granary burned down in [1911]. | Nobody had forgotten [1914], when the granary burned.",
    "The regatta was fixed for [Saturday]. | Hester bought a hat for the regatta on [Thursday].",
    "The shipwreck in [March] ruined the insurers. | The insurers never recovered from "
    "the [October] shipwreck.",
    "The ferry sails at [nine] o’clock. | Hester ran, for the ferry sailed at [eleven] o’clock.",
    "The wedding was set for June [14]. | The wedding, on June [21], was a small affair.",
    "The factory closed in [1982]. It rained. It snowed. It thawed. Since the factory "
    "closed in [1987], nobody had worked.",
]
SOUND = [
    "The granary burned down in 1911. | The chapel was built in 1914.",
    "The regatta was fixed for Saturday. | The regatta was postponed to Thursday.",
    "3 May. Rain on the barley. | 9 June. Rain on the barley.",
    "Harbour log: Tarbet, 1921 | Harbour log: Tarbet, 1934",
    'Today was Saturday, so I slept late. / "Tomorrow is Sunday," my mother said.',
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("date_time", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
