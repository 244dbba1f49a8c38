import pytest

from storyeval.core.wording import clipped, percent


@pytest.mark.parametrize(
    ("share", "shown"),
    [(None, "–"), (0, "0%"), (0.004, "<1%"), (0.72, "72%"), (0.996, ">99%"), (1, "100%")],
)
def test_rounding_never_makes_a_part_into_none_or_all(share, shown):
    assert percent(share) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [(" a\n b ", "a b"), ("ab\n\ncd \n", "ab cd"), ("abcd efg", "abcd…"), ("a " * 99, "a a a…")],
)
def test_clipped_text_is_one_line_and_shows_its_cut(text, shown):
    assert clipped(text, 5) == shown
