"""Errors planted at least 100,000 words apart in a novel, and how many `storyeval check` finds.

    python benchmarks/continuity_far.py [-- CHECK ARGUMENTS]

The sentences are those of continuity_far_llm.py, so that the two tiers face the same errors.
They were not written with the offline rules in mind, nor the rules with them.
"""

import argparse

from continuity_far_llm import DECOYS, ERRORS, MIN_GAP, NOVEL, planted
from continuity_support import run_check, shown
from support import local_data

from storyeval.corpus.api import load


def confidence(findings: list[dict], text: str, plant: tuple[str, ...]) -> float:
    """Of the surest finding whose two passages are on the planted sentences; 0 if there is none."""
    spans = [(text.index(side), text.index(side) + len(side)) for side in (plant[0], plant[-1])]
    return max(
        (
            finding["confidence"]
            for finding in findings
            if all(
                passage["start"] < end and start < passage["end"]
                for passage, (start, end) in zip(finding["evidence"], spans, strict=False)
            )
        ),
        default=0.0,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("extra", nargs="*", metavar="CHECK ARGUMENTS")
    extra = parser.parse_args().extra
    text = planted(load(local_data(f"novels/{NOVEL}"))[0].prose.strip())
    gap = min(len(text[text.index(a) : text.index(b)].split()) for a, b in ERRORS)
    assert gap >= MIN_GAP
    document = run_check({"novel": text}, extra)
    story, least = document["stories"][0], document["default_confidence"]
    findings = shown(story, 0) or []
    print(f"read {story['read_share']:.0%}; the least gap is {gap:,} words")
    reported = 0
    for label, plants in (("errors found", ERRORS), ("decoys flagged", DECOYS)):
        scores = [confidence(findings, text, plant) for plant in plants]
        count = sum(score >= least for score in scores)
        reported += count
        doubtful = sum(0 < score < least for score in scores)
        print(f"{label}: {count} of {len(plants)}, and {doubtful} more as doubtful")
        for score, plant in zip(scores, plants, strict=True):
            print(f"  {score:.2f}  {plant[-1]}")
    print(f"other findings: {len(shown(story, least) or ()) - reported}")


if __name__ == "__main__":
    main()
