"""A judge learnt from the texts: its agreement with people, and which stories it refuses.

The encoder takes about 15 minutes on one core. Its readings are cached for the other parts.
"""

import tempfile
from functools import partial
from pathlib import Path

from support import run_parts

import storyeval
from storyeval.core.files import cache_folder
from storyeval.validation.options import DEFAULT_ENCODER

calibrate = partial(storyeval.calibrate, cache=cache_folder())


def show(result):
    print(result.summary)
    for point in result.curve:
        print(
            f"{point.labelled:5} labelled: {point.value:.3f} ({point.low:.3f} to {point.high:.3f})"
        )


def hanna():
    show(calibrate("dataset:hanna", exclude_systems=["Human"]))


def hanna_with_judges():
    inputs = ["dataset:hanna/judges", "dataset:hanna/metrics"]
    show(calibrate("dataset:hanna", inputs, encoder=DEFAULT_ENCODER, exclude_systems=["Human"]))


def lamp():
    show(result := calibrate("dataset:lamp"))
    row = next(row for row in result.results if row.level == "vote")
    print(f"With one rater: {row.value:.3f} ({row.low:.3f} to {row.high:.3f})")


def refusals():
    """It learns from three quarters of HANNA's prompts."""
    stories = storyeval.load("dataset:hanna")
    unseen = sorted({story.prompt_id for story in stories})[::4]
    corpora = {
        "hanna, other prompts": [story for story in stories if story.prompt_id in unseen],
        "lamp": storyeval.load("dataset:lamp"),
        "ttcw": storyeval.load("dataset:ttcw"),
    }
    with tempfile.TemporaryDirectory() as folder:
        judge = Path(folder) / "judge.json"
        seen = [story for story in stories if story.prompt_id not in unseen]
        calibrate("dataset:hanna", stories=seen, criteria=["coherence"], resamples=0, out=judge)
        for name, corpus in corpora.items():
            refused = len(calibrate(apply=judge, stories=corpus).failures)
            print(f"{name}: {refused} of {len(corpus)} refused ({refused / len(corpus):.1%})")


if __name__ == "__main__":
    run_parts(hanna, hanna_with_judges, lamp, refusals)
