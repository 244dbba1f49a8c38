"""A model's precision and recall on the continuity labels, by either method of `check --model`.

    python benchmarks/continuity_llm.py DIR [--method direct] [--model MODEL]

DIR is a batch folder. Each run writes the next round's requests there. Put the Batch output
beside them and run again, until it prints the figures. By default the stories are those of the
prompts whose labels played no part in writing the model's instructions.
"""

import argparse
import json
import sys
from pathlib import Path

from support import data_folder

from storyeval.continuity.api import check
from storyeval.continuity.options import METHODS

HELD_OUT = ("p09", "p10")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", type=Path)
    parser.add_argument("--method", default="atlas", choices=METHODS)
    parser.add_argument("--model", default="anthropic:claude")
    parser.add_argument("--prompts", default=",".join(HELD_OUT))
    parser.add_argument("--show", choices=["missed", "unmatched"])
    arguments = parser.parse_args()
    sys.path.append(str(data_folder().parent / "tools"))
    import score_continuity as scorer

    labelled = scorer.load(data_folder() / "continuity" / "labels.jsonl")
    prompts = tuple(arguments.prompts.split(","))
    stories = {name: each for name, each in labelled.items() if name.endswith(prompts)}
    result = check(
        [{"id": name, "text": text} for name, (text, _) in stories.items()],
        model=arguments.model,
        method=arguments.method,
        min_confidence=0,
        batch=arguments.batch,
        cache=False,
    )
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
    print(document["signature"], document["usage"], audit, sep="\n")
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
