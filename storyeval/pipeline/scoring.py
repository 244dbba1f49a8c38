"""`score`: metrics for each story and each system."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from storyeval.core import Progress, silent
from storyeval.corpus import Source, load
from storyeval.metrics.measuring import measure
from storyeval.metrics.registry import MetricSettings, select
from storyeval.metrics.result import ScoreResult, summarise
from storyeval.pipeline.estimates import bertscore_advice
from storyeval.runs.mapping import Workers

log = logging.getLogger(__name__)


def score(
    source: Source,
    *,
    metrics: Iterable[str] | None = None,
    references: Source | None = None,
    bertscore_model: str | None = None,
    bertscore_layers: int | None = None,
    bertscore_rescale: bool = False,
    fast: bool = False,
    rouge_stem: bool = False,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: str | os.PathLike[str] | Literal[False] | None = None,
    progress: Progress = silent,
) -> ScoreResult:
    """Compute `metrics` (all by default; `-name` leaves one out) on anything that `load` reads.

    A metric that does not apply to a story is None, with a reason. A story that cannot be read
    is in `failures`, and in no mean. With a `cache` folder, no story is scored twice. With the
    address of a Dask `scheduler`, its workers do the scoring.
    """
    settings = MetricSettings(
        bertscore_model, bertscore_layers, bertscore_rescale, fast, rouge_stem
    )
    chosen = select(metrics, settings)
    corpus = load(source, references=references)
    if fast and any(metric.settings.get("precision") == "float32" for metric in chosen):
        log.warning("This processor has no bfloat16 instructions, so --fast changes nothing.")
    if advice := bertscore_advice(corpus, chosen):
        log.info(advice)
    workers = Workers(jobs, scheduler, Path(cache).expanduser() if cache else None, progress)
    return summarise(corpus, chosen, measure(corpus, chosen, workers), seed)
