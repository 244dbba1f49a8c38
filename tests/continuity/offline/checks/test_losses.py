import pytest

ERRORS = [
    "Hester [threw] the locket into the sea. | Hester [opened] the locket and wept.",
    "The compass [shattered] on the rocks. | Barnaby [checked] the compass.",
    "Barnaby [sold] his watch to the pedlar. | Barnaby [wound] his watch.",
    "Hester [handed] the compass to Barnaby. | Hester [checked] the compass.",
    "The locket [shattered]. | Hester sat down, the locket warm in her [palm].",
    "Hester took the letter and [burned] it. | Hester [unfolded] the letter.",
    "The vase fell and [smashed] to pieces. | Hester put the roses in the [vase].",
    "Noah’s phone was [stolen] on the train. | Noah [pulled] out his phone.",
    "The barn [burned] to the ground. | That night they [slept] in the barn.",
    "Hester [dropped] the key down the well. | Hester [unlocked] the door with the key.",
]
SOUND = [
    "Hester threw the locket into the sea. | A diver recovered the locket. | Hester "
    "opened the locket and wept.",
    "The compass shattered on the rocks. | Barnaby checked the spare compass.",
    "Hester handed the compass to Barnaby. | Barnaby checked the compass.",
    "Hester handed the compass to Barnaby. He gave it back. | Hester checked the compass.",
    "Hester would never burn the letter. | Hester unfolded the letter.",
    "The compass shattered on the rocks. | Barnaby touched the broken compass.",
    "Barnaby smashed the lantern. | The lantern’s remains lay in his lap.",
    "I lost my watch in the river. | I missed my watch.",
    "The jug shattered. | Hester swept up the jug.",
    "Barnaby lost his temper. | Hester noticed his temper.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("possession", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
