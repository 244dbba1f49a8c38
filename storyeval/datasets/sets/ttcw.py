"""The Torrance Test of Creative Writing: experts' and LLMs' answers to 14 yes/no tests."""

import re
from pathlib import Path

from storyeval.datasets.dataset import Dataset, Tables
from storyeval.datasets.sets import rows

_SCORES = {"Yes": 1, "No": 0}


def load(folder: Path) -> Tables:
    folder /= "Art_or_Artifice"
    stories = {}
    for row in rows.read_rows(folder / "stories/ttcw_short_stories.json"):
        number, system = row["story_id"].split("_")
        prompt = f"p{int(number):02}", row["plot"]
        stories[row["story_id"]] = rows.story(row["story_id"], system, *prompt, row["content"])
    answers = rows.read_rows(folder / "annotations/ttcw_annotations.json")
    tests = {str(row["ttcw_idx"]): row["category"] for row in answers}
    labels = [
        rows.rating(
            stories[row["story_id"]],
            f"expert{row['expert_idx']}",
            row["category"],
            _SCORES[row["binary_verdict"]],
        )
        for row in answers
    ]
    judges = []
    for path in sorted(folder.glob("data/*.jsonl")):
        for row in rows.read_rows(path):
            story, test = row["id"].removeprefix("story_").split("_test")
            asked = stories[story], path.stem.removeprefix("annotations_"), tests[test]
            if verdict := re.match(r"\W*(Yes|No)\b", row["response"]):
                judges.append(rows.rating(*asked, _SCORES[verdict[1]]))
            else:
                judges.append(rows.failed_rating(*asked, "the reply starts with no yes or no"))
    # The New Yorker's stories are published as links.
    texts = [each for each in stories.values() if each["system"] != "NewYorker"]
    return {"stories": texts, "labels": labels, "judges": rows.of_kind("judge", judges)}


DATASET = Dataset(
    name="ttcw",
    contents="48 stories on 12 plots, each put to 14 yes/no tests by three creative-writing "
    "experts; seven LLM judges' answers. Only the 36 stories by LLMs have texts.",
    megabytes=4.8,
    licence="BSD-3-Clause",
    citation="Chakrabarty et al., 2024, “Art or Artifice? Large Language Models and the False "
    "Promise of Creativity”",
    repository="salesforce/creativity_eval",
    commit="fced0ab2d3068244152d1302a8bd8e9f538440f5",
    load=load,
    tables=("stories", "prompts", "labels", "judges"),
    rubric="ttcw",
)
