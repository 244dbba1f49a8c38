import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.text.dialogue import dialogue_spans
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import word_spans, words

prose = st.text("ab Z.!?\"'“”\n\r,", max_size=80)


def pieces(split, text):
    return [span.of(text) for span in split(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t 'quote' me, O'Neil.", ["don't", "quote", "me", "o'neil"]),
        ("Café cafe\u0301 ﬁn STRASSE Straße", ["café", "café", "fin", "strasse", "strasse"]),
        ("Она ушла домой", ["она", "ушла", "домой"]),
        ("किताब पढ़ो", ["किताब", "पढ़ो"]),
        ("well-known _fact_ 42", ["well", "known", "fact", "42"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann left. Bo slept.", ["Ann left.", "Bo slept."]),
        ("“It is late,” she said.", ["“It is late,” she said."]),
        ('"Go." He went!', ['"Go."', "He went!"]),
        ("Dr. Wu met Mrs. Li at 3.15 today.", ["Dr. Wu met Mrs. Li at 3.15 today."]),
        ("No ending\n\n* * *\n\nNext.", ["No ending", "Next."]),
        ("He saw a ghost. It fled.", ["He saw a ghost.", "It fled."]),
    ],
)
def test_sentences(text, expected):
    assert pieces(sentence_spans, text) == expected


WRAPPED = "the quick brown fox jumped over the lazy dog and ran on and\n" * 3 + "stopped."


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("One.\n\nTwo.\n \n\nThree.", 3),
        ("One.\nTwo.\nThree.", 3),
        ("Title\n\nOne.\nTwo.\nThree.\nFour.\nFive.", 6),
        ("One.\nStill one.\n\nTwo.", 2),
        (WRAPPED, 1),
        (f"{WRAPPED}\n\n{WRAPPED}", 2),
        (" \n ", 0),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_paragraphs(text, count, line_end):
    assert len(paragraph_spans(text.replace("\n", line_end))) == count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Stay," she said. "Please."', ['"Stay,"', '"Please."']),
        ("“First part.\n\n“Second part.” He sat.", ["“First part.", "“Second part.”"]),
        ("‘It’s the boys’ dog,’ said Jo. ‘Isn’t it?’", ["‘It’s the boys’ dog,’", "‘Isn’t it?’"]),
        ('He was 6\'2" tall. "Hello."', ['"Hello."']),
        ("It's Jo's, and the girls' too.", []),
    ],
)
def test_dialogue(text, expected):
    assert pieces(dialogue_spans, text) == expected


@given(prose)
def test_sentences_hold_every_word_once(text):
    assert [word for piece in pieces(sentence_spans, text) for word in words(piece)] == words(text)


@given(prose)
def test_the_style_of_quotation_mark_changes_nothing(text):
    straight = text.replace("“", '"').replace("”", '"')
    curly = text.replace("'", "’")
    for split in (word_spans, sentence_spans, paragraph_spans, dialogue_spans):
        assert split(straight) == split(curly)


def test_indents_open_the_paragraphs_of_a_typescript():
    body = "The keeper climbed the stairs and lit the lamp, as he had, and\n" * 2 + "slept."
    assert len(paragraph_spans(f"    {body}\n    {body}\n\t{body}")) == 3
    assert len(paragraph_spans(body.replace("\n", "\n    "))) == 1


def test_single_quotes_that_close_after_a_word_are_each_found():
    text = "'Hi.' 'Ho.' " + "'a' " * 20_000
    assert len(dialogue_spans(text)) == 20_002
