"""How long a stage should take, roughly, on a laptop's processor."""

from collections.abc import Sequence

from storyeval.core import Story, counted
from storyeval.metrics.bertscore import DEFAULT_MODEL, SMALL_MODEL
from storyeval.metrics.metric import Metric

_CHARACTERS_A_WORD = 5.7
_SCORED_A_SECOND, _CHECKED_A_SECOND = 100_000, 4_000
_EMBEDDED_A_SECOND = {"large": 250, "base": 900, "minilm": 5_000}
_WORTH_SAYING = 60


def _words(texts: Sequence[str]) -> float:
    return sum(map(len, texts)) / _CHARACTERS_A_WORD


def duration(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    if seconds < 5400:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"


def score_seconds(stories: Sequence[Story], metrics: Sequence[Metric], jobs: int) -> float:
    plain = _words([story.text for story in stories]) / _SCORED_A_SECOND / jobs
    return plain + _bertscore_seconds(stories, metrics)


def check_seconds(stories: Sequence[Story], jobs: int) -> float:
    return _words([story.text for story in stories]) / _CHECKED_A_SECOND / min(jobs, len(stories))


def bertscore_advice(stories: Sequence[Story], metrics: Sequence[Metric]) -> str | None:
    seconds = _bertscore_seconds(stories, metrics)
    if seconds < _WORTH_SAYING:
        return None
    smaller = (
        f"--bertscore-model {SMALL_MODEL} is quicker; " if _model(metrics) == DEFAULT_MODEL else ""
    )
    return (
        f"BERTScore should take {duration(seconds)} without a GPU. "
        f"{smaller}--metrics=-bertscore leaves it out."
    )


def _model(metrics: Sequence[Metric]) -> str | None:
    return next((str(m.settings["model"]) for m in metrics if m.name == "bertscore"), None)


def _bertscore_seconds(stories: Sequence[Story], metrics: Sequence[Metric]) -> float:
    model = _model(metrics)
    if model is None:
        return 0.0
    size = next((size for size in _EMBEDDED_A_SECOND if size in model.lower()), "base")
    texts = [story.text for story in stories if story.reference]
    references = list({story.reference for story in stories if story.reference})
    return _words(texts + references) / _EMBEDDED_A_SECOND[size]
