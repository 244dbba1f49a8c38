"""Score story corpora, find continuity errors, judge and rank story generators.

Every name exported here is a promise. Each loads on first use, so importing is quick.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, Story
from storyeval.core.version import __version__

if TYPE_CHECKING:
    from storyeval.corpus import Corpus, load
    from storyeval.generators.registry import register_generator
    from storyeval.llm import ModelSpec
    from storyeval.metrics.registry import register_metric
    from storyeval.metrics.result import ScoreResult
    from storyeval.pipeline.attributing import AuthorshipResult, analyse_authorship
    from storyeval.pipeline.calibrating import CalibrateResult, calibrate
    from storyeval.pipeline.checking import CheckResult, check
    from storyeval.pipeline.comparing import compare
    from storyeval.pipeline.episodes.result import GymResult
    from storyeval.pipeline.episodes.reviewing import review_episodes
    from storyeval.pipeline.episodes.sweeping import run_episodes
    from storyeval.pipeline.generating import GenerateResult, generate
    from storyeval.pipeline.graphing import GraphResult, graph
    from storyeval.pipeline.judging import JudgeResult, judge
    from storyeval.pipeline.ranking import RankResult, rank
    from storyeval.pipeline.rewarding import reward
    from storyeval.pipeline.running import RunResult, run
    from storyeval.pipeline.scoring import score
    from storyeval.pipeline.selftesting import SelftestResult, selftest
    from storyeval.pipeline.validating import ValidateResult, validate

_HOMES = {
    "AuthorshipResult": "pipeline.attributing",
    "CalibrateResult": "pipeline.calibrating",
    "CheckResult": "pipeline.checking",
    "Corpus": "corpus",
    "GenerateResult": "pipeline.generating",
    "GraphResult": "pipeline.graphing",
    "GymResult": "pipeline.episodes.result",
    "JudgeResult": "pipeline.judging",
    "ModelSpec": "llm",
    "RankResult": "pipeline.ranking",
    "RunResult": "pipeline.running",
    "ScoreResult": "metrics.result",
    "SelftestResult": "pipeline.selftesting",
    "ValidateResult": "pipeline.validating",
    "analyse_authorship": "pipeline.attributing",
    "calibrate": "pipeline.calibrating",
    "check": "pipeline.checking",
    "compare": "pipeline.comparing",
    "generate": "pipeline.generating",
    "graph": "pipeline.graphing",
    "judge": "pipeline.judging",
    "load": "corpus",
    "rank": "pipeline.ranking",
    "register_generator": "generators.registry",
    "register_metric": "metrics.registry",
    "review_episodes": "pipeline.episodes.reviewing",
    "reward": "pipeline.rewarding",
    "run": "pipeline.running",
    "run_episodes": "pipeline.episodes.sweeping",
    "score": "pipeline.scoring",
    "selftest": "pipeline.selftesting",
    "validate": "pipeline.validating",
}

__all__ = [
    "AuthorshipResult",
    "CalibrateResult",
    "CheckResult",
    "Corpus",
    "Failure",
    "GenerateResult",
    "GraphResult",
    "GymResult",
    "InputError",
    "JudgeResult",
    "ModelSpec",
    "RankResult",
    "RunResult",
    "ScoreResult",
    "SelftestResult",
    "Story",
    "ValidateResult",
    "__version__",
    "analyse_authorship",
    "calibrate",
    "check",
    "compare",
    "generate",
    "graph",
    "judge",
    "load",
    "rank",
    "register_generator",
    "register_metric",
    "review_episodes",
    "reward",
    "run",
    "run_episodes",
    "score",
    "selftest",
    "validate",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
