"""Score story corpora, find continuity errors, judge and rank story generators.

Every name exported here is a promise. Each loads on first use, so importing is quick.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, Story
from storyeval.core.version import __version__

if TYPE_CHECKING:
    from storyeval.continuity.api import CheckResult, check
    from storyeval.corpus.api import load
    from storyeval.corpus.collection import Corpus
    from storyeval.datasets.api import list_datasets, save_dataset
    from storyeval.generators.api import GenerateResult, generate
    from storyeval.generators.registry import register_generator
    from storyeval.judges.api import JudgeResult, judge
    from storyeval.llm import ModelSpec
    from storyeval.metrics.api import score
    from storyeval.metrics.registry import register_metric
    from storyeval.metrics.result import ScoreResult
    from storyeval.pipeline.reward import reward
    from storyeval.pipeline.run import RunResult, run
    from storyeval.ranking.api import RankResult, rank
    from storyeval.validation.api import ValidateResult, validate
    from storyeval.validation.calibration.api import calibrate
    from storyeval.validation.calibration.result import CalibrateResult
    from storyeval.validation.tuning.api import TuneResult, tune

_HOMES = {
    "CalibrateResult": "validation.calibration.result",
    "CheckResult": "continuity.api",
    "Corpus": "corpus.collection",
    "GenerateResult": "generators.api",
    "JudgeResult": "judges.api",
    "ModelSpec": "llm",
    "RankResult": "ranking.api",
    "RunResult": "pipeline.run",
    "ScoreResult": "metrics.result",
    "TuneResult": "validation.tuning.api",
    "ValidateResult": "validation.api",
    "calibrate": "validation.calibration.api",
    "check": "continuity.api",
    "generate": "generators.api",
    "judge": "judges.api",
    "list_datasets": "datasets.api",
    "load": "corpus.api",
    "rank": "ranking.api",
    "register_generator": "generators.registry",
    "register_metric": "metrics.registry",
    "reward": "pipeline.reward",
    "run": "pipeline.run",
    "save_dataset": "datasets.api",
    "score": "metrics.api",
    "tune": "validation.tuning.api",
    "validate": "validation.api",
}

__all__ = [
    "CalibrateResult",
    "CheckResult",
    "Corpus",
    "Failure",
    "GenerateResult",
    "InputError",
    "JudgeResult",
    "ModelSpec",
    "RankResult",
    "RunResult",
    "ScoreResult",
    "Story",
    "TuneResult",
    "ValidateResult",
    "__version__",
    "calibrate",
    "check",
    "generate",
    "judge",
    "list_datasets",
    "load",
    "rank",
    "register_generator",
    "register_metric",
    "reward",
    "run",
    "save_dataset",
    "score",
    "tune",
    "validate",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
