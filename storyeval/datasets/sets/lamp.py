"""LAMP: writers rank an LLM's paragraph, an LLM's edit of it and a writer's edit of it."""

import hashlib
from pathlib import Path

from storyeval.datasets.dataset import Dataset, Tables
from storyeval.datasets.sets import rows, ttcw


def load(folder: Path) -> Tables:
    stories, labels = {}, []
    raters: dict[str, str] = {}
    for path in sorted(folder.rglob("*_rankings.json")):
        name = path.name.removesuffix("_rankings.json")
        rater = raters.setdefault(name, f"w{len(raters) + 1:02}")
        tasks = {row["instruction_id"]: row for row in rows.read_rows(path.with_stem(name))}
        for ranking in rows.read_rows(path):
            task = tasks[ranking["instruction_id"]]
            best_first = [ranking[f"rank_{place}"] for place in (1, 2, 3)]
            shown, ranks = [], []
            for position, text in enumerate(task["responses"], start=1):
                system = task["mapping"][f"Response {position}"]
                # A few paragraphs were shown in two versions, so the text is part of the id.
                key = f"{task['id']}/{system}/{hashlib.sha1(text.encode()).hexdigest()[:6]}"
                stories[key] = rows.story(key, system, task["id"], task["instruction"], text)
                shown.append(stories[key])
                ranks.append(best_first.index(f"Response {position}"))
            labels += rows.votes_of_ranking(shown, ranks, rater)
    return {"stories": list(stories.values()), "labels": labels}


DATASET = Dataset(
    name="lamp",
    contents="607 paragraphs, each by an LLM or edited by an LLM or a writer; 603 three-way "
    "rankings by professional writers, as 1,809 votes.",
    megabytes=2.4,
    licence="BSD-3-Clause",
    citation="Chakrabarty, Laban and Wu, 2025, “Can AI writing be salvaged? Mitigating "
    "Idiosyncrasies and Improving Human-AI Alignment in the Writing Process through Edits”",
    repository=ttcw.DATASET.repository,
    commit=ttcw.DATASET.commit,
    load=load,
    tables=("stories", "prompts", "labels"),
)
