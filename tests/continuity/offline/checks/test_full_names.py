import pytest

ERRORS = [
    "[Ysmay Orr] shut her eyes. She sighed. | [Ysmay Vane] ran into his arms.",
    "[Odile Marchetti] kept the lighthouse. Odile trimmed the lamp. | [Odile Ferrand] "
    "climbed the stairs at dusk.",
    'Dr. [Tobias Quennell] opened the surgery. Tobias sighed. | "I am [Tobias Wray]," he '
    "told the new patient.",
    "Captain [Ilse Brandvold] read the chart. Brandvold frowned. | Captain [Greta "
    "Brandvold] gave the order.",
    "[Ansel Pike] mended nets. Ansel nodded to us. | The letter was addressed to [Ansel Pyle].",
    "[Odile Marchetti] kept the inn. The sign was an old joke. | [Odile Ferrand] locked the door.",
]
SOUND = [
    "Odile Marchetti kept the lighthouse. Odile smiled. | In May she married the harbour "
    "master. | Odile Ferrand climbed the stairs.",
    "Odile Marchetti kept the lighthouse. Odile smiled. | Her forged papers called her "
    "Odile Ferrand.",
    "Ilse Brandvold read the chart. Ilse frowned. | Her sister, Greta Brandvold, took the wheel.",
    "Ansel Pike mended nets. Ansel nodded. | A boy named Ansel Rooke came to the door.",
    "Elizabeth Thackeray rang the bell. Elizabeth waited. | Lizzy Thackeray rang again.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("name", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
