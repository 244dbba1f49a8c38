import pytest

ERRORS = [
    (
        "kinship",
        "Barnaby wrote to his [sister], Hester. | Barnaby’s [cousin] Hester came by the noon "
        "train.",
    ),
    ("kinship", "Hester was Barnaby’s [aunt]. | Barnaby kissed his [mother], Hester, goodbye."),
    ("kinship", "Hester was Barnaby’s [sister]. | Hester called to her [son], Barnaby."),
    (
        "kinship",
        "Hester wound her [grandfather]’s barometer. | Hester packed her [uncle]’s barometer "
        "in straw.",
    ),
    (
        "name",
        "Barnaby’s wife, [Hester], kept bees. | Barnaby’s wife, [Judith], met us at the gate.",
    ),
    ("kinship", "Hester had a [boyfriend] named Barnaby. | Hester wrote to her [cousin] Barnaby."),
    (
        "kinship",
        "The horn dagger had been her [aunt]’s. | Hester drew the horn knife that had been her "
        "[mother]’s.",
    ),
    ("kinship", 'Ida’s [uncle] Bram kept bees. | "Morning, [Grandpa] Bram," Ida said.'),
    ("name", "My wife’s name is [Carla]. | My wife, [Paula], was waiting in the car."),
    ("kinship", "My [little] brother, Sam, hated dogs. | My [older] brother Sam protected me."),
]
SOUND = [
    "Hester was Barnaby’s sister. | Hester called to her brother, Barnaby.",
    "Barnaby wrote to his sister, Hester. | Barnaby loved Hester like a mother.",
    "Barnaby wrote to his sister, Hester. | Hester was really Barnaby’s mother.",
    "Barnaby wrote to his sister, Hester. | Barnaby wrote to his other sister, Judith.",
    "Hester had a boyfriend named Barnaby. | Hester wrote to her husband Barnaby.",
    "I wrote to Aunt Celia. | I wrote to Aunt Judith.",
]


@pytest.mark.parametrize(("kind", "story"), ERRORS)
def test_the_error_is_reported_with_both_passages(expect, kind, story):
    expect(kind, story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
