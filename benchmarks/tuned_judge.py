"""A judge's agreement with LAMP's writers on held-out prompts, before and after `tune`.

    python benchmarks/tuned_judge.py [DIR [--model MODEL]]

DIR is a batch folder, which takes four rounds. Once they are answered, the judge's votes replace
those in tuned_judge_votes.csv. Without DIR, the votes that are there are scored.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

import storyeval
from storyeval.corpus.paths import labels_path
from storyeval.stats.means import mean_with_interval

LAMP = "dataset:lamp"
HELD_OUT = 156
VOTES = Path(__file__).with_name("tuned_judge_votes.csv")


def tune_and_save(people: pd.DataFrame, **calls) -> None:
    result = storyeval.tune(LAMP, sample=HELD_OUT, **calls)
    if result.rubric is None:
        sys.exit(f"Waiting for {result.pending} replies; {len(result.failures)} failures.")
    print(result.summary)
    pairs = people[people.prompt_id.isin(result.held_out.prompts)]
    votes = pd.concat(
        storyeval.judge(LAMP, pairs=pairs, rubric=rubric, **calls).to_frame().assign(rater=name)
        for name, rubric in (("before", None), ("after", result.rubric))
    )
    votes[["rater", "left_id", "right_id", "winner"]].to_csv(VOTES, index=False)


def first_share(votes: pd.DataFrame) -> pd.DataFrame:
    """Each vote as the share of the win that goes to the story whose id sorts first."""
    share = votes.winner.map({"left": 1, "tie": 0.5, "right": 0})
    ids = votes[["left_id", "right_id"]]
    share = share.where(votes.left_id < votes.right_id, 1 - share)
    return votes.assign(first=ids.min(axis=1), second=ids.max(axis=1), share=share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", nargs="?")
    parser.add_argument("--model", default="anthropic:claude")
    arguments = parser.parse_args()
    people = pd.read_csv(labels_path(LAMP))
    if arguments.batch:
        tune_and_save(people, model=arguments.model, batch=arguments.batch, cache=False)

    pairs = first_share(people).groupby(["first", "second"])
    majority = pairs.agg(prompt=("prompt_id", "first"), people=("share", "mean"))
    votes = first_share(pd.read_csv(VOTES)).join(majority, on=["first", "second"])
    votes["right"] = (votes.share - 0.5) * (votes.people - 0.5) > 0
    orders = votes.groupby(["prompt", "first", "second", "rater"]).right
    for name, right in (("right in both orders", orders.min()), ("one order", orders.mean())):
        table = right.astype(float).unstack("rater")
        table["change"] = table.after - table.before
        prompts = list(table.index.get_level_values("prompt"))
        for column in ("before", "after", "change"):
            found = mean_with_interval(list(table[column]), prompts, seed=0)
            print(f"{name}, {column}: {found.mean:.3f} ({found.low:.3f} to {found.high:.3f})")
    print(f"{len(table)} pairs on {len(set(prompts))} prompts")


if __name__ == "__main__":
    main()
