"""LLMFAO: crowd votes between models' answers to short prompts, few of which ask for stories."""

from pathlib import Path

from storyeval.datasets.dataset import Dataset, Rows, Tables
from storyeval.datasets.sets import rows


def load(folder: Path) -> Tables:
    prompts = {str(row["id"]): row["text"] for row in rows.read_rows(folder / "prompts.jsonl")}
    answers = {}
    for row in rows.read_rows(folder / "results.jsonl"):
        system, prompt = row["name"], str(row["prompt"])
        answers[system, prompt] = rows.story(
            f"{system}/{prompt}", system, prompt, prompts[prompt], row["result"]
        )

    def votes(file: str, judge: str = "") -> Rows:
        return [
            rows.vote(
                answers[row["left"], row["prompt"]],
                answers[row["right"], row["prompt"]],
                row["winner"],
                judge or row["worker"],
            )
            for row in rows.read_rows(folder / f"{file}-comparisons.csv")
        ]

    labels = votes("crowd")
    compared = {row[side] for row in labels for side in ("left_id", "right_id")}
    return {
        "stories": [each for each in answers.values() if each["id"] in compared],
        "labels": labels,
        "judges": rows.of_kind("judge", votes("gpt3-crowd", "gpt3") + votes("gpt4-crowd", "gpt4")),
    }


DATASET = Dataset(
    name="llmfao",
    contents="8,931 crowd votes among 59 models' answers to 13 prompts, most of them not stories; "
    "GPT-3's and GPT-4's votes on the same pairs.",
    megabytes=1.4,
    licence="CC-BY-4.0",
    citation="Ustalov, 2023, “Large Language Model Feedback Analysis and Optimization (LLMFAO)”",
    repository="dustalov/llmfao",
    commit="9e224e94a40129fd6e1e1529b962307e84af40da",
    load=load,
    tables=("stories", "prompts", "labels", "judges"),
)
