"""The types that every layer shares. Importing them loads no heavy library."""

from storyeval.core.context import Context, Progress, silent
from storyeval.core.errors import InputError, choose
from storyeval.core.failure import Failure, NotApplicable
from storyeval.core.formatting import counted, listed
from storyeval.core.label_table import LabelTable
from storyeval.core.notes import Note
from storyeval.core.options import option
from storyeval.core.result import Result
from storyeval.core.signature import Signature
from storyeval.core.story import Segment, Span, Story

__all__ = [
    "Context",
    "Failure",
    "InputError",
    "LabelTable",
    "NotApplicable",
    "Note",
    "Progress",
    "Result",
    "Segment",
    "Signature",
    "Span",
    "Story",
    "choose",
    "counted",
    "listed",
    "option",
    "silent",
]
