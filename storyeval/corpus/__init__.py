"""Stories and prompts, from whatever files or objects the user has."""

from storyeval.corpus.api import load
from storyeval.corpus.collection import Corpus
from storyeval.corpus.sources import Source

__all__ = ["Corpus", "Source", "load"]
