"""How long a stage should take, roughly, on a laptop's processor."""

from collections.abc import Iterable, Sequence

from storyeval.core import Story, counted
from storyeval.metrics.bertscore import DEFAULT_MODEL, SMALL_MODEL
from storyeval.metrics.metric import Metric

_CHARACTERS_A_WORD = 5.7
_SCORED_A_SECOND, _CHECKED_A_SECOND = 300_000, 4_000
_EMBEDDED_A_SECOND = {"large": 250, "base": 900, "minilm": 5_000}
_WORTH_SAYING = 60


def _words(texts: Iterable[str]) -> float:
    return sum(map(len, texts)) / _CHARACTERS_A_WORD


def duration(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    if seconds < 5400:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"


def run_forecast(
    stories: Sequence[Story], metrics: Sequence[Metric], *, jobs: int, checks: bool, calls: bool
) -> str:
    """How long a run should take, and what would make it quicker."""
    words = _words(story.text for story in stories) / min(jobs, len(stories))
    checking = words / _CHECKED_A_SECOND if checks else 0
    embedding = _bertscore_seconds(stories, metrics)
    seconds = checking + embedding + (words / _SCORED_A_SECOND if metrics else 0)
    quicker = []
    if checking > _WORTH_SAYING:
        quicker += ["--skip check", "more --jobs"]
    if embedding > _WORTH_SAYING:
        quicker += ["a GPU", "a smaller --bertscore-model", "--metrics=-bertscore"]
    if calls:
        quicker += ["more --concurrency"]
    besides = ", besides the model calls, which --dry-run counts" if calls else ""
    advice = f" What makes it quicker: {', '.join(quicker)}." if quicker else ""
    return f"This should take {duration(seconds)}{besides}.{advice}"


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
    references = {hash(s.reference): len(s.reference) for s in stories if s.reference}
    words = _words(story.text for story in stories if story.reference)
    return (words + sum(references.values()) / _CHARACTERS_A_WORD) / _EMBEDDED_A_SECOND[size]
