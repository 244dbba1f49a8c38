import pytest

ERRORS = [
    "Hester had [three] sons. | Hester called her [five] sons to the table.",
    "[Seven] barges lay at the wharf. | The [nine] barges cast off together.",
    "[Four] riders came over the hill. | All [six] of the riders dismounted.",
    "Irma had [three] children. | All [four] of Irma’s children came to the funeral.",
    "There were [five] of us in the boat. | The [six] of us rowed until dark.",
    "The crew numbered [twelve]. | The crew of [twenty] lined the rail.",
]
SOUND = [
    "Seven barges lay at the wharf. | The seven barges cast off together.",
    "Seven barges lay at the wharf. | Two more barges arrived. | The nine barges cast off "
    "together.",
    "Seven barges lay at the wharf. | The remaining three barges cast off.",
    "Hester had three sons. | Barnaby called his five sons to the table.",
    "The two sailors shared a loaf. | The four sailors reached the shrine.",
    "The three of us shared a loaf. | The four of us reached the shrine.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("quantity", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
