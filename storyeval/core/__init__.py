"""The types that every layer shares. Importing them loads no heavy library."""

from storyeval.core.errors import InputError, choose
from storyeval.core.failure import Failure, NotApplicable
from storyeval.core.progress import Progress, silent
from storyeval.core.result import Result
from storyeval.core.signature import Signature
from storyeval.core.story import Segment, Span, Story
from storyeval.core.tables import LabelTable
from storyeval.core.wording import counted, listed

__all__ = [
    "Failure",
    "InputError",
    "LabelTable",
    "NotApplicable",
    "Progress",
    "Result",
    "Segment",
    "Signature",
    "Span",
    "Story",
    "choose",
    "counted",
    "listed",
    "silent",
]
