"""What a model finds of errors planted 100,000 words or more apart in a novel.

    python benchmarks/continuity_far_llm.py DIR [--model MODEL]

DIR is a batch folder, used as in continuity_llm.py. Both sides of each error are planted, so that
knowing the novel is no help, and each decoy is explained only in the middle of the book.
"""

import argparse
import re
from bisect import bisect_left
from pathlib import Path

from continuity_llm import checked
from support import local_data

from storyeval.continuity.llm import DEFAULT_CONFIDENCE
from storyeval.corpus.api import load
from storyeval.text.paragraphs import paragraph_spans
from storyeval.text.words import word_spans

NOVEL = "Pride-and-Prejudice_1342-0.txt"
MIN_GAP = 100_000
FIRST_WORDS, LAST_WORDS = 10_000, 9_000

ERRORS = [
    ("Jane's eyes were a clear grey.", "Jane lifted her brown eyes from her work."),
    (
        "Mr. Bingley had been born at Whitby, and had spent his first ten years there.",
        "Mr. Bingley spoke with some fondness of Exeter, where he was born.",
    ),
    (
        "Mary had carried a small scar on her left wrist ever since a fall in the nursery.",
        "Mary rubbed the old nursery scar on her right wrist, and said nothing.",
    ),
    (
        "Mr. Bennet wound his silver watch, the only one he had ever owned, a gift of his father.",
        "Mr. Bennet consulted the gold watch which his father had given him.",
    ),
    (
        "The gardener at Longbourn, Josiah Pell, had served the family for twenty years.",
        "Josiah Thorne, the old gardener, was seen raking the gravel.",
    ),
    (
        "Mrs. Bennet's old nurse, Martha Crane, had been buried at Easter.",
        "Martha Crane called that morning with a basket of eggs, and stayed an hour.",
    ),
    (
        "Kitty had never learnt a word of Italian, and declared that she never would.",
        "Kitty, who had read Italian with ease from her childhood, was deep in a volume of it.",
    ),
    (
        "Elizabeth's coral necklace had been lost in the mill-pond, and was never recovered.",
        "Elizabeth fastened her old coral necklace, and went down.",
    ),
    (
        "Nine elms, and no other trees, stood along the drive at Longbourn.",
        "The wind was loud in the fourteen old elms of the Longbourn drive.",
    ),
    (
        "Mr. Darcy's valet, Samuel Orde, was an only child, and had no relation living.",
        "Samuel Orde had leave that week to attend the wedding of his sister.",
    ),
    (
        "Mr. Hobday, the Meryton saddler, was a man of sixty-two.",
        "Mr. Hobday, the saddler, who was not yet forty, sent in his bill.",
    ),
    (
        "Lydia had been taught to dance by a Mrs. Ferrand, and by nobody else.",
        "It was recollected that Lydia had had all her dancing lessons from old Mr. Quill.",
    ),
]
DECOYS = [
    (
        "Mr. Bennet's only dog was a black spaniel.",
        "Mr. Bennet's spaniel died that winter, and he took a white terrier in its place.",
        "Mr. Bennet's dog, a white terrier, lay across the library door.",
    ),
    (
        "The door of the Longbourn dairy was painted green.",
        "The door of the Longbourn dairy was about this time painted blue.",
        "A cat sat before the blue door of the Longbourn dairy.",
    ),
    (
        "Daniel Ruck was the under-groom at Longbourn.",
        "Daniel Ruck had by now left the stables, and set up as a baker.",
        "Daniel Ruck, the baker, brought the loaves himself.",
    ),
    (
        "Mary's garnet ring had been lost in the orchard.",
        "A boy gathering windfalls had lately found Mary's garnet ring, and brought it back.",
        "Mary turned her garnet ring upon her finger.",
    ),
]


def planted(prose: str) -> str:
    """The novel, with each sentence added at the end of a paragraph of narration."""
    starts = [word.start for word in word_spans(prose)]
    ends = [
        paragraph.end
        for paragraph in paragraph_spans(prose)
        if re.fullmatch(r"[^“”\"]{150,}\.", paragraph.of(prose))
    ]
    groups = [
        (0, FIRST_WORDS, [each[0] for each in _mixed()]),
        (len(starts) // 3, len(starts) * 2 // 3, [each[1] for each in DECOYS]),
        (len(starts) - LAST_WORDS, len(starts) - 1, [each[-1] for each in _mixed()[::-1]]),
    ]
    insertions = []
    for first, last, sentences in groups:
        places = ends[bisect_left(ends, starts[first]) : bisect_left(ends, starts[last])]
        for index, sentence in enumerate(sentences):
            insertions.append((places[index * len(places) // len(sentences)], sentence))
    for place, sentence in sorted(insertions, reverse=True):
        prose = f"{prose[:place]} {sentence}{prose[place:]}"
    return prose


def _mixed() -> list[tuple[str, ...]]:
    return sorted([*ERRORS, *DECOYS], key=lambda each: each[0][::-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--model", default="anthropic:claude")
    arguments = parser.parse_args()
    text = planted(load(local_data(f"novels/{NOVEL}"))[0].prose.strip())
    gap = min(len(text[text.index(a) : text.index(b)].split()) for a, b in ERRORS)
    assert gap >= MIN_GAP
    [outcome] = checked([text], arguments.model, batch=arguments.batch).stories
    shown = [each for each in outcome.findings if each.confidence >= DEFAULT_CONFIDENCE]

    def hits(plant: tuple[str, ...]) -> list:
        sides = list(enumerate((plant[0], plant[-1])))
        return [f for f in shown if all(side in f.evidence[n].quote for n, side in sides)]

    others = [each for each in shown if not any(each in hits(plant) for plant in _mixed())]
    print(f"{outcome.audit}\nread {outcome.read_share:.0%}; the least gap is {gap:,} words")
    print(f"errors found: {sum(bool(hits(each)) for each in ERRORS)} of {len(ERRORS)}")
    print(f"decoys flagged: {sum(bool(hits(each)) for each in DECOYS)} of {len(DECOYS)}")
    print(f"unverified: {len(outcome.unverified)}; other findings: {len(others)}")
    missed = [f"missed: {each[1]}" for each in ERRORS if not hits(each)]
    for line in missed + [f"{each.confidence:.2f}: {each.message}" for each in others]:
        print(f"  {line}")


if __name__ == "__main__":
    main()
