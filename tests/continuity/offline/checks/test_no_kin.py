import pytest

ERRORS = [
    "Hester wrote to her [brother] every week. | Hester was an [only child].",
    "I missed my [sister] badly. | I had never had a [sibling].",
    "Barnaby carried his [daughter] to bed. | Barnaby had no wife and no [children].",
    "Marta ran the ferry. She was an [only child]. | Her [brother] Olek came aboard.",
    "I grew up an [only child]. | My [sister] rang on Sunday.",
    "As an [only child], Dario had the big room. | Dario’s two [brothers] met him.",
    "Lena was her parents’ [only child]. | Lena had a [sister] in Leeds.",
    "Helen was an [only child]. | Helen was the youngest of four [sisters].",
    "Piet had never [married]. | Piet’s [wife] set the table.",
    "Tom and Agnes were [childless]. | Agnes waved to her [daughter].",
    "Edith kissed her [only son]. | Edith’s [other son] drove the tractor.",
]
SOUND = [
    "Hester wrote to her brother every week. | Hester wished she were an only child.",
    "Hester wrote to her brother every week. | Hester had no sisters.",
    "Marta was an only child. | Marta’s half brother came aboard.",
    "Marta was an only child. | Marta’s brother-in-law came aboard.",
    "Joan had no children. / Years later the mill was sold. / Joan put her son to bed.",
    "Piet had never married. | The wedding was in May, and Piet wept. | Piet’s wife smiled.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("kinship", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
