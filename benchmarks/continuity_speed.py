"""The offline tier's speed beside stock spaCy's, on one core, and its memory on the longest novel.

python benchmarks/continuity_speed.py [--memory]
"""

import argparse
import resource

import spacy
from support import cpu_seconds, data_folder

from storyeval.atlas import offline
from storyeval.core import Story
from storyeval.corpus import load
from storyeval.text.english_model import locate_model
from storyeval.text.words import count_words

EVERY = 22


def speed() -> None:
    stories = load(data_folder() / "longform/stories.jsonl")[::EVERY]
    words = sum(count_words(story.prose) for story in stories)
    stock = spacy.load(locate_model())
    offline.analyse(Story("warm", "Load the model first."))
    theirs = cpu_seconds(lambda: [len(doc) for doc in stock.pipe(s.prose for s in stories)])
    ours = cpu_seconds(lambda: [len(offline.analyse(story).findings) for story in stories])
    print(f"{len(stories)} stories, {words:,} words")
    print(f"spaCy's nlp.pipe alone  {words / theirs:7,.0f} words/s")
    print(f"the whole offline check {words / ours:7,.0f} words/s, {theirs / ours:.2f} times that")


def memory() -> None:
    [novel] = load(max((data_folder() / "novels").glob("*.txt"), key=lambda p: p.stat().st_size))
    seconds = cpu_seconds(lambda: offline.analyse(novel))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{novel.id}: {count_words(novel.prose):,} words, {seconds:.0f} s, {megabytes:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--memory", action="store_true")
    memory() if parser.parse_args().memory else speed()
