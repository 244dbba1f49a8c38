import pytest

from storyeval.core import Span
from storyeval.reports.continuity import in_context, place_of


def test_context_stops_at_a_blank_line():
    text = "Before.\n\nShe had blue eyes then.\n\nAfter."
    shown = in_context(text, Span(17, 26))
    assert shown == ("She had ", "blue eyes", " then.")


def test_a_script_without_spaces_keeps_its_quote_and_context():
    text = "雨" * 200 + "雪" * 500 + "風" * 200
    assert in_context(text, Span(200, 700))[1] == "雪" * 420
    assert in_context(text, Span(200, 210))[0] == "… " + "雨" * 110


@pytest.mark.parametrize(
    ("where", "shown"),
    [
        ("team/ann:7", "line 7"),
        ("draft.txt:3", "draft.txt:3"),
        ("/home/ann/my drafts/one.md:3", "one.md:3"),
        (r"C:\Users\ann\one.txt:3", "one.txt:3"),
        ("/home/a, b/a.docx, Either/Or, at “on 3/4 he”", "a.docx, Either/Or, at “on 3/4 he”"),
    ],
)
def test_a_place_names_no_folder(where, shown):
    assert place_of(where, 7, "team/ann") == shown
