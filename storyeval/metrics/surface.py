"""Length and the shape of sentences."""

from storyeval.metrics.metric import Metric, Value, share
from storyeval.metrics.sample import Sample
from storyeval.text.dialogue import dialogue_spans
from storyeval.text.words import count_words

ARTICLES = frozenset({"a", "an", "the"})
PRONOUNS = frozenset(
    {"i", "you", "he", "she", "it", "we", "they", "me", "him", "her", "us", "them"}
    | {"my", "your", "his", "its", "our", "their", "mine", "yours", "hers", "ours", "theirs"}
)


def words(sample: Sample) -> Value:
    return len(sample.words)


def sentences(sample: Sample) -> Value:
    return len(sample.sentences)


def paragraphs(sample: Sample) -> Value:
    return len(sample.paragraphs)


def article_starts(sample: Sample) -> Value:
    return share(sum(word in ARTICLES for word in sample.openers), len(sample.openers), "sentences")


def pronoun_starts(sample: Sample) -> Value:
    return share(sum(word in PRONOUNS for word in sample.openers), len(sample.openers), "sentences")


def dialogue_share(sample: Sample) -> Value:
    spoken = " ".join(
        span.of(sample.text) for span in dialogue_spans(sample.text, sample.paragraphs)
    )
    return share(count_words(spoken), len(sample.words), "words")


METRICS = (
    Metric("words", "Number of words", words),
    Metric("sentences", "Number of sentences", sentences),
    Metric("paragraphs", "Number of paragraphs", paragraphs),
    Metric("article_starts", "Share of sentences that open with a, an or the", article_starts),
    Metric("pronoun_starts", "Share of sentences that open with a pronoun", pronoun_starts),
    Metric("dialogue_share", "Share of words inside quotation marks", dialogue_share),
)
