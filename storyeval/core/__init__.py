"""The types that every layer shares. Importing them loads no heavy library."""

from storyeval.core.context import Progress, silent
from storyeval.core.errors import InputError, choose
from storyeval.core.failure import Failure, NotApplicable
from storyeval.core.formatting import counted, listed
from storyeval.core.label_table import LabelTable
from storyeval.core.result import Result
from storyeval.core.signature import Signature
from storyeval.core.story import Segment, Span, Story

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
