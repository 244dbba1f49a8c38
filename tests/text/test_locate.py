import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.core import Span
from storyeval.text.locate import locate, locate_all

STORY = (
    "“I can’t stay,” said Zoë — and left.\r\nThe _ﬁrst_ ferry had\r\n   gone by then, "
    "so she walked the long road home. The ferry had gone. 她走了很远的路。"
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ('"I can\'t stay," said Zoe\u0308 -- and left.', "“I can’t stay,” said Zoë — and left."),
        ("the first ferry had gone by then", "The _ﬁrst_ ferry had\r\n   gone by then"),
        ('"she walked the long road"', "she walked the long road"),
        ("so she walked ... road home.", "so she walked the long road home."),
        ("...the long road…", "the long road"),
        ("很远的路。", "很远的路。"),
    ],
)
def test_a_quote_is_found_whatever_its_typography(quote, found):
    assert locate(STORY, quote).of(STORY) == found


@pytest.mark.parametrize(
    "quote",
    [
        "",
        " … ",
        "she walked the short road",
        "erry had",
        "I can",
        "road home ... so she",
        "so … home",
    ],
)
def test_what_the_story_does_not_say_is_not_found(quote):
    assert locate(STORY, quote) is None


def test_an_ellipsis_cannot_join_distant_passages():
    assert (
        locate("Ann was tall. " + "Rain fell. " * 100 + "Bo was dead.", "Ann was … was dead")
        is None
    )


def test_offsets_are_the_whole_storys_when_searching_a_part():
    first, second = locate_all(STORY, "ferry had gone")
    assert locate(STORY, "ferry had gone", Span(first.end, len(STORY))) == second
    assert second.of(STORY) == "ferry had gone"


@given(st.lists(st.sampled_from(["a", "İb", "ße", "it's", "go,"]), min_size=1), st.data())
def test_any_run_of_words_is_found_in_the_hard_wrapped_text(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    quoted = words[start : data.draw(st.integers(start + 1, len(words)))]
    text = textwrap.fill(" ".join(words), 12).replace("'", "’")
    assert locate(text, " ".join(quoted)).of(text).replace("’", "'").split() == quoted


PIECES = st.lists(st.sampled_from([*"aİß²ǆ她ʼ’'\"….\u0301\u00ad\ud800\r\n ", " a ", "...", "'t"]))


@given(PIECES.map("".join), PIECES.map("".join), st.integers(0, 9), st.integers(0, 60))
def test_whatever_is_found_lies_within_bounds_and_is_found_again(text, quote, start, length):
    within = Span(start, start + length)
    for sought in (quote, within.of(text)):
        for span in locate_all(text, sought, within):
            assert within.start <= span.start < span.end <= min(within.end, len(text))
            assert locate(span.of(text), sought) is not None
