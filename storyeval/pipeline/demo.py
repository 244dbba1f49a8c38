"""`demo`: a whole run on the small corpus that comes with the package."""

from pathlib import Path

from storyeval.core import Progress
from storyeval.corpus import load
from storyeval.metrics.bertscore import SMALL_MODEL
from storyeval.pipeline.plan import RunOptions
from storyeval.pipeline.run import RunResult, carry_out

DATA = Path(__file__).parent / "demo_data"

_CAVEATS = (
    "The stories and references are model-written, with some errors put in on purpose.",
    "The verdicts are replayed from a Claude model's recorded replies; no judge is called.",
)


def demo(out: Path, *, seed: int, jobs: int, progress: Progress) -> RunResult:
    corpus = load(DATA / "stories.jsonl", references=DATA / "references.jsonl")
    options = {"score": {"bertscore_model": SMALL_MODEL}}
    plan = RunOptions(
        judge="anthropic:claude", options=options, seed=seed, jobs=jobs, progress=progress
    )
    return carry_out(
        plan,
        corpus,
        out,
        {"replay": DATA / "replies"},
        title="The storyeval demo",
        caveats=_CAVEATS,
    )
