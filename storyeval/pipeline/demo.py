"""`demo`: a whole run on the small corpus that comes with the package."""

from pathlib import Path

from storyeval.core import Context, Note
from storyeval.corpus.api import load
from storyeval.metrics.bertscore import SMALL_ENCODER
from storyeval.metrics.options import ScoreOptions
from storyeval.pipeline.options import RunOptions
from storyeval.pipeline.run import RunResult, run_corpus

DATA = Path(__file__).parent / "demo_data"

_CAVEATS = (
    Note.info(
        "model_written",
        "The stories and references are model-written, with some errors put in on purpose.",
    ),
    Note.info(
        "replayed",
        "The verdicts are replayed from a Claude model's recorded replies; no judge is called.",
    ),
)


def demo(out: Path, context: Context) -> RunResult:
    corpus = load(DATA / "stories.jsonl", references=DATA / "references.jsonl")
    options = RunOptions(
        panel="anthropic:claude", score=ScoreOptions(bertscore_model=SMALL_ENCODER)
    )
    return run_corpus(
        corpus,
        out,
        options,
        context,
        {"replay": DATA / "replies"},
        title="The storyeval demo",
        caveats=_CAVEATS,
    )
