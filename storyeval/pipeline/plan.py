"""What a run was asked to do."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from storyeval.continuity.api import check
from storyeval.core import InputError, Progress, choose, silent
from storyeval.corpus.paths import as_path
from storyeval.formats.workbooks import split_sheet_name
from storyeval.judges.api import judge
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import RubricLike
from storyeval.labels.prepare import Labels, as_sources
from storyeval.llm import ModelLike
from storyeval.metrics.api import score
from storyeval.ranking.api import rank
from storyeval.validation.api import validate

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "score": score,
    "check": check,
    "judge": judge,
    "rank": rank,
    "validate": validate,
}
STAGES = (*_FUNCTIONS, "report")

_SET_BY_THE_RUN = (
    *("model", "human", "stories", "references"),
    *("seed", "jobs", "scheduler", "cache", "progress"),
)
_MAY_NAME_FILES = ("rubric", "pairs", "bible", "ignore", "since")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    judge: PanelLike | None = None
    rubric: RubricLike | None = None
    check_model: ModelLike | None = None
    human: Labels | None = None
    skip: tuple[str, ...] = ()
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    seed: int = 0
    jobs: int = 1
    progress: Progress = silent
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name in self.skip:
            choose(name, dict.fromkeys(STAGES), "stage")
        for stage, keywords in self.options.items():
            known = _options_of(choose(stage, _FUNCTIONS, "stage with options"))
            for name in keywords:
                choose(name, known, f"option of {stage}")
        if not self.judge and (self.rubric or any(self.options.get("judge", {}).values())):
            raise InputError("The options for judging need a judge. Add --judge MODEL.")
        has_labels = self.human is not None and self.wants("rank")
        if not (has_labels or any(map(self.wants, ("score", "check", "judge", "validate")))):
            raise InputError("Every stage that applies is skipped. Leave one in.")

    def wants(self, stage: str) -> bool:
        applies = {"judge": bool(self.judge), "validate": self.human is not None}
        return stage not in self.skip and applies.get(stage, True)

    def keywords(self, stage: str) -> dict[str, Any]:
        return {"seed": self.seed, "progress": self.progress, **self.options.get(stage, {})}

    @property
    def files(self) -> list[Path]:
        """The files besides the corpus that the run reads, and so must not replace."""
        options = (each.get(name) for each in self.options.values() for name in _MAY_NAME_FILES)
        named = [*as_sources(self.human), self.rubric, *options]
        return files_among(named)


def files_among(given: Iterable[object]) -> list[Path]:
    """The files that these name. `book.xlsx#Sheet` names the workbook."""
    paths = (as_path(each) for each in given if isinstance(each, str | os.PathLike))
    files = dict.fromkeys(split_sheet_name(path)[0] for path in paths)
    return [path for path in files if path.is_file()]


def _options_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and name not in _SET_BY_THE_RUN
    }
