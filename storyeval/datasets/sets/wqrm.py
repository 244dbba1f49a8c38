"""WQRM: writers rank an LLM's draft and two edits of it, which a reward model also scored."""

from itertools import cycle, permutations
from pathlib import Path

from storyeval.datasets.dataset import Dataset, Tables
from storyeval.datasets.sets import rows, ttcw

_SYSTEMS = ("first_draft", "random_cot", "best_cot")
_PLACES = ("Most", "Second", "Least")


def load(folder: Path) -> Tables:
    stories, labels, judges = [], [], []
    tasks = rows.read_rows(folder / "WritingRewards/WQRM_annotations.json")
    # The order that people saw is not published. Each takes its turn, so no system owns a side.
    for task, order in zip(tasks, cycle(permutations(_SYSTEMS))):
        key = f"{task['genre']}/{task['id']}/{task['llm']}"
        prompt = "\n".join(f"{k}: {v}" for k, v in task["instruction"].items() if k != "id")
        three = {
            system: rows.story(f"{key}/{system}", system, key, prompt, task[system]["candidate"])
            for system in _SYSTEMS
        }
        stories += [story | {"genre": task["genre"]} for story in three.values()]
        judges += [rows.rating(three[s], "WQRM", "overall", task[s]["wqrm_score"]) for s in three]
        for slot, places in enumerate(task["annotations"], start=1):
            ranks = [_PLACES.index(places[system].split()[0]) for system in order]
            labels += rows.votes_of_ranking([three[s] for s in order], ranks, f"slot{slot}")
    return {"stories": stories, "labels": labels, "judges": rows.of_kind("judge", judges)}


DATASET = Dataset(
    name="wqrm",
    contents="303 paragraphs, each an LLM's draft or one of two edits; 280 three-way rankings by "
    "writers, as 840 votes; the WQRM reward model's scores.",
    megabytes=0.6,
    licence="BSD-3-Clause",
    citation="Chakrabarty, Laban and Wu, 2025, “AI-Slop to AI-Polish? Aligning Language Models "
    "through Edit-Based Writing Rewards and Test-time Computation”",
    repository=ttcw.DATASET.repository,
    commit=ttcw.DATASET.commit,
    load=load,
    tables=("stories", "prompts", "labels", "judges"),
)
