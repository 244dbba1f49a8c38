import pytest

ERRORS = [
    (
        "name",
        "We sailed in the [Merry Widgeon]. The Merry Widgeon leaked. We loved the Merry "
        "Widgeon. | The [Merry Plover] came about at last.",
    ),
    ("name", "Hester parked her [Volvo] by the gate. | Hester locked her [Peugeot] and went in."),
    (
        "place",
        "They had to reach the depot at [Skarrow] by winter. Nothing grew in Skarrow. | At "
        "last they reached the depot at [Veldmark].",
    ),
]
SOUND = [
    "Hester parked her Volvo by the gate. | Hester locked her new Peugeot and went in.",
    "We walked down Alder Street to the quay. | The doctor lived in Cooper Street.",
]


@pytest.mark.parametrize(("kind", "story"), ERRORS)
def test_the_error_is_reported_with_both_passages(expect, kind, story):
    expect(kind, story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
