import pytest

ERRORS = [
    "The lame mule cost [forty] dollars. | Barnaby had paid [ninety] dollars for the lame mule.",
    "A [thirty]-foot wall ringed the orchard. | Hester climbed the [twelve]-foot wall.",
    "Hester took the key to Room [14]. | Hester went back up to Room [41] with her key.",
    "Barnaby rented an office on the [third] floor. | Barnaby climbed to his office on "
    "the [seventh] floor.",
]
SOUND = [
    "The mule cost forty dollars. | Barnaby had paid ninety dollars for the cart.",
    "The mule cost forty dollars. | The price of the mule was now ninety dollars.",
    "There were twelve feet over the weir and rising. | There were fourteen feet over the weir.",
    "Hester earned nine dollars an hour. | The porter made twenty dollars an hour.",
    "A lamp burned on the fourth floor, behind a shutter. | Barnaby passed a shutter and went"
    " down to the first floor.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("quantity", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
