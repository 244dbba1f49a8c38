"""EQ-Bench's long-form stories, read from its HTML report on each model."""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

from storyeval.datasets.dataset import Dataset, Tables
from storyeval.datasets.sets import rows

_JUDGE = "claude-3.7-sonnet"
_FAULTS = (
    *("Weak Dialogue", "Tell-Don't-Show", "Unsurprising or Uncreative", "Amateurish"),
    *("Purple Prose", "Forced Poetry or Metaphor", "Unearned Transformations"),
)
_PROMPTS = (1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12)
"""The eighth asks for erotica, and is left out."""


def load(folder: Path) -> Tables:
    from bs4 import BeautifulSoup

    stories, judges = [], []
    reports = {
        path.name.removesuffix("_longform_report.html").split("__")[-1].lower(): path
        for path in folder.glob("results/*.html")
    }
    for system, path in sorted(reports.items()):
        page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        # Some reports have the prompts in another order.
        for number in _PROMPTS:
            entry: Any = page.find(id=f"iteration-1-{number}")
            prompt_id = f"p{number:02}"
            prompt = _after_label(entry.find(class_="prompt-text-display"))
            # The replies that hold the model's plans lie deeper.
            chapters = entry.select(".content-block > .prompt-container > .response-content")
            text = "\n\n".join(map(_after_label, chapters))
            stories.append(rows.story(f"{system}-{prompt_id}", system, prompt_id, prompt, text))
            if (score := _overall(entry)) is not None:
                judges.append(rows.rating(stories[-1], _JUDGE, "overall", score))
    return {"stories": stories, "judges": rows.of_kind("judge", judges)}


def _overall(entry: Any) -> float | None:
    """The benchmark's score out of 100 for the whole story."""
    if printed := re.search(r"Final: ([\d.]+)", entry.find_previous_sibling().text):
        return float(printed[1])
    # One report is older, and has another formula's results. Today's is applied to its scores.
    reply = entry.find_all(class_="judge-content")[-1].text
    scores = re.findall(r"^([\w' -]+): *(\d+)\s*$", reply, re.M)
    shares = {name.strip(): float(score) / 20 for name, score in scores}
    if not shares.keys() >= set(_FAULTS):
        return None
    shares |= {name: 1 - shares[name] for name in _FAULTS}
    shares["Forced Poetry or Metaphor"] **= 1.7
    return round(100 * fmean(shares.values()), 1)


def _after_label(block: Any) -> str:
    return str(block.get_text().partition(":")[2].strip())


DATASET = Dataset(
    name="eqbench-longform",
    contents="176 stories of about 8,000 words, by 16 LLMs on 11 prompts; an LLM judge's overall "
    "score for 175 of them.",
    megabytes=25.3,
    licence="MIT",
    citation="Paech, 2025, “EQ-Bench Longform Creative Writing Benchmark”",
    repository="EQ-bench/longform-writing-bench",
    commit="d1c625505b1cf8baf32a49c8e21a9cf93a254044",
    load=load,
    tables=("stories", "prompts", "judges"),
)
