"""A model's precision and recall on the continuity labels, by any method of `check --model`.

    python benchmarks/continuity_llm.py DIR [--method direct] [--model MODEL]

DIR is a batch folder. Each run writes the next round's requests there. Put the Batch output
beside them and run again, until it prints the figures. By default the stories are a seeded
random choice of 12 among those under 8,000 words.
"""

import argparse
import json
import random
import sys
from pathlib import Path

from support import data_folder

from storyeval.continuity.api import check
from storyeval.continuity.options import METHODS

STORIES, MAX_WORDS, SEED = 12, 8_000, 14


def print_tokens(result, corpus, **options) -> None:
    """What a check used, beside what its dry run foretells."""
    foretold = check(corpus, dry_run=True, cache=False, **options).usage
    print(f"used: {result.usage.describe()}\ndry run: {foretold.describe()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--method", default="atlas", choices=METHODS)
    parser.add_argument("--model", default="anthropic:claude")
    parser.add_argument("--prompts", help="all the stories of these prompts, such as p01,p02")
    parser.add_argument("--show", choices=["missed", "unmatched"])
    arguments = parser.parse_args()
    sys.path.append(str(data_folder().parent / "tools"))
    import score_continuity as scorer

    labelled = scorer.load(data_folder() / "continuity" / "labels.jsonl")
    if arguments.prompts:
        names = [name for name in labelled if name.endswith(tuple(arguments.prompts.split(",")))]
    else:
        short = sorted(n for n, (text, _) in labelled.items() if len(text.split()) < MAX_WORDS)
        names = random.Random(SEED).sample(short, STORIES)
    stories = {name: labelled[name] for name in names}
    corpus = [{"id": name, "text": text} for name, (text, _) in stories.items()]
    options = {"model": arguments.model, "method": arguments.method}
    result = check(corpus, min_confidence=0, batch=arguments.batch, cache=False, **options)
    if result.pending:
        sys.exit(f"Waiting for {result.pending} replies to the requests in {arguments.batch}.")
    document = result.to_dict()
    rows = document["stories"]
    audit = {key: sum((row["audit"] or {}).get(key, 0) for row in rows) for key in rows[0]["audit"]}
    quotes = [
        stories[row["id"]][0][passage["start"] : passage["end"]] == passage["quote"]
        for row in rows
        for finding in row["findings"] or ()
        for passage in finding["evidence"]
    ]
    print(document["signature"], audit, sep="\n")
    print_tokens(result, corpus, **options)
    print(f"{len(document['failures'])} failures; {sum(quotes)} of {len(quotes)} quotes are real")
    for label, least in (("certain", 0.9), ("likely", 0.7), ("default", 0)):
        kept = [
            row | {"findings": [f for f in row["findings"] if f["confidence"] >= least]}
            for row in rows
            if row["findings"] is not None
        ]
        show = arguments.show if label == "default" else None
        print(f"{label}: {json.dumps(scorer.score(stories, {'stories': kept}, show))}")


if __name__ == "__main__":
    main()
