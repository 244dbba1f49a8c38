import pytest

ERRORS = [
    "Hester met Barnaby’s [blue] eyes. | Barnaby’s dark [brown] eyes narrowed.",
    "Hester had [green] eyes and a quick temper. | Hester narrowed her [brown] eyes.",
    "Barnaby's eyes were [grey]. | Barnaby looked up, his [blue] eyes wet.",
    "Hester, a thin woman with [red] hair, ran the inn. | Hester pinned up her [black] hair.",
    "The [fair]-haired Barnaby led the way. | Barnaby pushed his [dark] curls back.",
    "Hester smiled. Her eyes, a pale [blue], missed nothing. | Hester turned, and there "
    "was fear in those [brown] eyes.",
    "Barnaby was [tall] and stooped. | Barnaby, a [short] man, could not see over the wall.",
    "Hester wore her hair [cropped]. | Hester tugged at her [long] braid.",
    "Barnaby stroked his [red] beard. | Rain dripped from Barnaby’s [black] beard.",
    "Barnaby had [grey] eyes. | Barnaby’s low voice and [brown] eyes calmed the mule.",
    'A man with [grey] eyes came in. / "I am Mr. Pike," he said. | '
    "Mr. Pike’s [brown] eyes were wet.",
    "I have my father’s [green] eyes. | My [brown] eyes were sore.",
    "Maud was a [redhead]. | Maud brushed her [blonde] hair.",
    "Ivan was clean-[shaven]. | Ivan stroked his long [beard].",
]
SOUND = [
    'A man with grey eyes came in. / "Mrs. Pike is here," he said. | '
    "Mrs. Pike’s brown eyes were wet.",
    "Hester had green eyes. | Barnaby narrowed his brown eyes.",
    "Hester had green eyes. | Hester narrowed her emerald eyes.",
    "Hester shook out her red hair. | That night Hester dyed her hair in the sink. | "
    "Hester pinned up her black hair.",
    "Hester shook out her red hair. | Hester came in, her hair white with flour.",
    "Hester shook out her grey hair. | In the old photograph Hester wore her black hair loose.",
    "Hester had green eyes. | Hester wished she had brown eyes.",
    "Hester had green eyes. | Hester dreamt that she had brown eyes.",
    "Hester had green eyes. | Hester’s eyes were not brown.",
    "Barnaby was bald. | Barnaby combed his remaining hair.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("appearance", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
