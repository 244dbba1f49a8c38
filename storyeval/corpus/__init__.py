"""The readers of users' files."""

from storyeval.corpus.collection import Corpus
from storyeval.corpus.labels import load_labels
from storyeval.corpus.loading import load
from storyeval.corpus.sources import Source

__all__ = ["Corpus", "Source", "load", "load_labels"]
