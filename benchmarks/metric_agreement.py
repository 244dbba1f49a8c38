"""Each metric's agreement with people. `--write` puts the figures on the cards in metrics/."""

import re
import sys

import pandas as pd
from support import ROOT, local_data

import storyeval
from storyeval.corpus.paths import labels_path

CORPORA = {
    "WritingPrompts": ("writingprompts/human_ratings.csv", "writingprompts/stories.jsonl"),
    "Confederacy": ("confederacy/human_ratings.csv", "confederacy/stories"),
}
HANNA_COLUMNS = {
    "rouge1": "ROUGE-1 F-Score",
    "rouge2": "ROUGE-2 F-Score",
    "rougeL": "ROUGE-L F-Score",
    "bertscore": "BERTScore F1",
}
HEADER = "| ratings | stories | Kendall tau | 95% interval |\n|---|---|---|---|\n"


def overall_ratings(source):
    """Each rater's mean over the criteria."""
    ratings = pd.read_csv(labels_path(source))
    keys = ["story_id", "system", "prompt_id", "rater"]
    return ratings.groupby(keys, as_index=False)["score"].mean()


def agreement(human, scores, label):
    """A row of the card's table for each metric."""
    return {
        row["judge"]: f"| {label} | {row['n']:,} | {row['value']:+.2f} | {interval(row)} |\n"
        for row in storyeval.validate(human, scores).to_dict()["results"]
        if (row["level"], row["method"]) == ("pooled", "kendall") and row["value"] is not None
    }


def interval(row):
    return "none" if row["low"] is None else f"{row['low']:+.2f} to {row['high']:+.2f}"


def tables():
    corpora = {label: list(map(local_data, names)) for label, names in CORPORA.items()}
    for label, (ratings, stories) in (corpora | {"TTCW": ["dataset:ttcw"] * 2}).items():
        human, corpus = overall_ratings(ratings), storyeval.load(stories)
        # Confederacy's stories all answer one prompt, whatever their files are named.
        prompts = human.groupby("story_id")["prompt_id"].first()
        rows = [story.to_dict() | {"id": story.id.rpartition("/")[2]} for story in corpus]
        scores = storyeval.score([row | {"prompt_id": prompts[row["id"]]} for row in rows])
        yield agreement(human[human["story_id"].isin([row["id"] for row in rows])], scores, label)
    human = overall_ratings("dataset:hanna").query("system != 'Human'")
    scores = pd.read_csv(labels_path("dataset:hanna/metrics")).query("system != 'Human'")
    scores = scores[["story_id", *HANNA_COLUMNS.values()]].set_axis(["id", *HANNA_COLUMNS], axis=1)
    yield agreement(human, scores, "HANNA, its authors' precomputed scores")


def main():
    rows = {}
    for found in tables():
        for name, row in found.items():
            rows[name] = rows.get(name, HEADER) + row
    for name, table in rows.items():
        print(f"{name}\n{table}")
        if "--write" in sys.argv:
            card = ROOT / "metrics" / f"{name}.md"
            text = re.sub(r"\| ratings .*\n(?:\|.*\n)+", table, card.read_text(encoding="utf-8"))
            card.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
