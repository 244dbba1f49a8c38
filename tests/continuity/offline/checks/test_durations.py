import pytest

ERRORS = [
    "The bridge had collapsed [nine] years ago. | It was [twenty] years since the bridge "
    "collapsed.",
    "Hester had known Barnaby for [six] months. | In the [four] years that Hester had "
    "known Barnaby, he had not once sung.",
    "The siege lasted [forty] days. | The [ninety]-day siege was all they talked of.",
    '"My husband died [three] years ago," Hester said. | "It is [ten] years since my '
    'husband’s funeral," Hester said.',
]
SOUND = [
    "The bridge had collapsed nine years ago. | The chapel was built twenty years ago.",
    "The bridge had collapsed ten years ago. | The bridge had collapsed a decade ago.",
    "The ferry had sunk two days ago. / A week later the divers came. / The ferry had "
    "sunk nine days ago.",
    "The hermit had lived in the tower a century ago. | The hermit had lived in the tower "
    "many years ago.",
    "At the wake the brothers stood among the looms, silent, as they had been for eight "
    'years. | "I oiled you for two years," Barnaby told the looms after the wake.',
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("date_time", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
