import pytest

ERRORS = [
    "Hester had [three] sons. | Hester called her [five] sons to the table.",
    "[Seven] barges lay at the wharf. | The [nine] barges cast off together.",
    "[Four] riders came over the hill. | All [six] of the riders dismounted.",
]
SOUND = [
    "Seven barges lay at the wharf. | The seven barges cast off together.",
    "Seven barges lay at the wharf. | Two more barges arrived. | The nine barges cast off "
    "together.",
    "Seven barges lay at the wharf. | The remaining three barges cast off.",
    "Hester had three sons. | Barnaby called his five sons to the table.",
    "The two sailors shared a loaf. | The four sailors reached the shrine.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("quantity", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
