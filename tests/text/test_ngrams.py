from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from storyeval import Story
from storyeval.metrics.sample import Sample
from storyeval.text.ngrams import find_words, hash_each, word_hashes
from storyeval.text.sentences import sentence_spans
from storyeval.text.words import word_spans, words

texts = st.text("aAb1 '’‘ʼ_-\u0301é½ßकि故🙂…\xa0", max_size=40) | st.text(max_size=20)


@given(texts)
def test_arrays_find_the_words_that_the_pattern_does(text):
    found = find_words(text)
    assert [found.span(index) for index in range(len(found))] == word_spans(text)


@given(texts)
def test_hashes_are_equal_just_where_the_words_are(text):
    plain, hashes = words(text), word_hashes(text).tolist()
    assert not text.isascii() or hashes == hash_each(plain).tolist()
    assert len(set(zip(plain, hashes, strict=True))) == len(set(plain)) == len(set(hashes))


@given(
    st.lists(st.sampled_from(["a", "Mr", ".", "!", '"', " ", " ", "\n", "\n\n", "*"]), max_size=40)
)
def test_openers_are_the_sentences_first_words(parts):
    text = "".join(parts)
    sample = Sample(Story("s", text))
    expected = [s.start + word_spans(s.of(text))[0].start for s in sentence_spans(text)]
    assert sample.tokens.starts[sample.sentence_starts].tolist() == expected


@given(texts)
def test_working_in_blocks_changes_nothing(text):
    def analyse():
        return word_hashes(text).tolist(), find_words(text).starts.tolist()

    whole = analyse()
    with patch("storyeval.text.ngrams.BLOCK_CHARACTERS", 2):
        assert analyse() == whole
