import pytest

ERRORS = [
    "Barnaby had a scar on his [left] cheek. | Barnaby rubbed the scar on his [right] cheek.",
    "The bullet had gone through Hester’s [left] shoulder. | Hester changed the bandage "
    "on her [right] shoulder.",
    "Barnaby had lost his [right] hand at sea. | Barnaby strapped on his prosthetic [left] hand.",
    "A woman came in with a pale scar on her [left] wrist. | The girl hid the pale scar "
    "on her [right] wrist.",
    "Hester was [left]-handed. | Hester was [right]-handed, like her mother.",
    "Barnaby showed us the tattoo on his [forearm]. | Barnaby scratched the tattoo on his [neck].",
    "A stranger with a scar on his [left] cheek came in. | Barnaby turned, and the scar on "
    "his [right] cheek twitched.",
    "Rafe broke his [left] arm in the fall. | Rafe’s [right] arm was still in a cast.",
]
SOUND = [
    "Barnaby raised his left hand. | Barnaby raised his right hand.",
    "Barnaby had a scar on his left cheek. | Barnaby now had a scar on his right cheek too.",
    "Barnaby had a scar on his left cheek. | Hester had a scar on her right cheek.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("appearance", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
