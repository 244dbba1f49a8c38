"""Using one command's result as another's input, without importing the result classes."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from storyeval.core import InputError, LabelTable, Note, Story, counted
from storyeval.core.records import Result


@runtime_checkable
class HoldsStories(Protocol):
    @property
    def corpus(self) -> Sequence[Story]: ...


@runtime_checkable
class HoldsLabels(Protocol):
    @property
    def tables(self) -> Sequence[LabelTable]:
        """Each table that has rows, the main one first."""


def stories_of(result: Result, notes: list[Note]) -> Sequence[Story]:
    name = type(result).__name__
    if not isinstance(result, HoldsStories):
        raise InputError(f"A {name} holds no stories. Pass the corpus that it was made from.")
    if not (stories := result.corpus):
        raise InputError(f"This {name} has no finished story. {_why_empty(result)}")
    if failed := len(result.failures):
        notes.append(
            Note.warning(
                "unfinished_stories",
                f"the {name} has {counted(failed, 'failure')}; only its finished stories are read.",
            )
        )
    return stories


def labels_of(result: Result) -> LabelTable:
    name = type(result).__name__
    if not isinstance(result, HoldsLabels):
        raise InputError(f"A {name} holds no labels. Pass what judge() or score() returned.")
    if not (tables := result.tables):
        raise InputError(f"This {name} has no labels. {_why_empty(result)}")
    return tables[0]


def _why_empty(result: Result) -> str:
    if result.pending:
        return f"It awaits {counted(result.pending, 'batch reply')}: fetch them and run again."
    if result.failures:
        return f"The first of its failures: {result.failures[0].reason}"
    return "It was a dry run." if getattr(result, "dry_run", False) else "Its notes may say why."
