"""`score`: metrics for each story and each system."""

import logging
from collections.abc import Iterable

from storyeval.core import Progress, silent
from storyeval.corpus import Source, load
from storyeval.metrics.measuring import measure
from storyeval.metrics.registry import MetricSettings, select
from storyeval.metrics.result import ScoreResult, summarise
from storyeval.pipeline.estimates import bertscore_advice

log = logging.getLogger(__name__)


def score(
    source: Source,
    *,
    metrics: Iterable[str] | None = None,
    references: Source | None = None,
    bertscore_model: str | None = None,
    bertscore_layers: int | None = None,
    bertscore_rescale: bool = False,
    rouge_stem: bool = False,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = silent,
) -> ScoreResult:
    """Compute `metrics` (all by default; `-name` leaves one out) on anything that `load` reads.

    A metric that does not apply to a story is None, with a reason. A story that cannot be read
    is in `failures`, and in no mean.
    """
    settings = MetricSettings(bertscore_model, bertscore_layers, bertscore_rescale, rouge_stem)
    chosen = select(metrics, settings)
    corpus = load(source, references=references)
    if advice := bertscore_advice(corpus, chosen):
        log.info(advice)
    return summarise(corpus, chosen, measure(corpus, chosen, jobs=jobs, progress=progress), seed)
