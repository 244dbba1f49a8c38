import pytest

ERRORS = [
    "Hester carried a [brass] lantern. | The [tin] lantern swung from the mast.",
    "Barnaby buttoned his [green] coat. | Barnaby hung up his [brown] coat.",
    "A [silver] Volvo drove past. | The [black] Volvo was gone.",
    "The casket was made of [oak]. | Hester opened the [marble] casket.",
    "Hester’s bicycle was [red]. | Hester wheeled her [blue] bicycle home.",
    "Barnaby opened the diary. Its [leather] cover creaked. | He shut the [cloth]-bound journal.",
    "Her name was Hester Orr, and she wore a [green] cloak. | Hester drew her [brown] cloak close.",
    "Barnaby had a [brass]-tipped cane. | Barnaby leaned on his [silver]-tipped cane.",
]
SOUND = [
    "Hester carried a brass lantern. | Barnaby lit a tin lantern.",
    "Barnaby buttoned his green coat. | Hester hung up her brown coat.",
    "The casket was made of oak. | Hester opened the wooden casket.",
    "Hester’s bicycle was red. | On Sunday Hester painted the bicycle. | Hester wheeled "
    "her blue bicycle home.",
    "Barnaby buttoned his green coat. | Barnaby hung up his new brown coat.",
    "Hester carried a brass lantern. | Hester bought a lantern at the fair. | The tin "
    "lantern swung from the mast.",
    "The parcel was tied with a blue ribbon. | Barnaby brought in a hamper, its yellow ribbon"
    " trailing.",
    "Hester had worn her black silk. | Hester chose her plainest gown, the green silk.",
    "The sign showed a heron holding a bent iron spoon. | The cook lent Hester a bent wooden "
    "spoon carved with a heron.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("object", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
