"""A judge's agreement with the TTCW experts, beside that of the published judges.

    python benchmarks/ttcw_agreement.py [DIR [--model MODEL] [--save]]

DIR is a batch folder. The first run writes the requests there; once the Batch output is beside
them, the next prints the table. Without DIR, it shows the published judges, and any answers that
--save has kept in ttcw_verdicts.csv.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from storyeval.corpus.api import load
from storyeval.corpus.paths import labels_path
from storyeval.judges.api import judge
from storyeval.stats.resampling import draw_weights, interval

RESAMPLES = 5000
KEYS = ["story_id", "criterion"]
VERDICTS = Path(__file__).with_name("ttcw_verdicts.csv")


def balanced_accuracy(rows: pd.DataFrame, prompts: list[str], weights: np.ndarray) -> np.ndarray:
    """Over all tests pooled, for each column of weights on the prompts."""
    right = rows.assign(right=rows.score == rows.expert)
    recalls = []
    for _, same in right.groupby("expert"):
        counts = same.groupby("prompt_id").right.agg(["sum", "size"]).reindex(prompts, fill_value=0)
        recalls.append(counts["sum"].to_numpy() @ weights / (counts["size"].to_numpy() @ weights))
    return np.mean(recalls, axis=0)


def with_interval(values: np.ndarray, prompts: int, sign: str = "") -> str:
    low, high = interval(values[0], values[1:], prompts)
    return f"{values[0]:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", nargs="?")
    parser.add_argument("--model", default="anthropic:claude")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    stories = load("dataset:ttcw")
    judged = pd.read_csv(labels_path("dataset:ttcw/judges")).dropna(subset="score")
    if arguments.batch:
        result = judge(
            stories, model=arguments.model, rubric="ttcw", batch=arguments.batch, cache=False
        )
        if result.pending:
            sys.exit(f"Waiting for {result.pending} replies to the requests in {arguments.batch}.")
        print(f"{result.signature}\n{len(result.failures)} failures\n")
        answers = result.to_frame()[[*KEYS, "prompt_id", "rater", "score"]].dropna(subset="score")
        if arguments.save:
            answers.to_csv(VERDICTS, index=False)
        judged = pd.concat([judged, answers])
    elif VERDICTS.exists():
        judged = pd.concat([judged, pd.read_csv(VERDICTS)])

    human = pd.read_csv(labels_path("dataset:ttcw"))
    majority = (human.groupby(KEYS).score.mean() > 0.5).rename("expert").reset_index()
    rows = judged[judged.story_id.isin([story.id for story in stories])].merge(majority, on=KEYS)
    prompts = sorted(rows.prompt_id.unique())
    weights = np.c_[np.ones(len(prompts)), draw_weights(len(prompts), RESAMPLES, seed=0)]
    raters = dict(list(rows.groupby("rater")))
    scores = {name: balanced_accuracy(own, prompts, weights) for name, own in raters.items()}
    ranked = sorted(scores, key=lambda name: -scores[name][0])
    best = next(name for name in ranked if ":" not in name)
    table = [
        {
            "judge": name,
            "balanced accuracy (95%)": with_interval(scores[name], len(prompts)),
            f"minus {best}": with_interval(scores[name] - scores[best], len(prompts), "+"),
            "says yes": f"{raters[name].score.mean():.0%}",
            "tests": len(raters[name]),
        }
        for name in ranked
    ]
    print(pd.DataFrame(table).to_string(index=False))
    passed = rows.drop_duplicates(KEYS).expert.mean()
    print(
        f"\n{len(stories)} stories on {len(prompts)} prompts; the experts say yes to {passed:.0%}."
    )


if __name__ == "__main__":
    main()
