"""A model's precision, recall and tokens on labelled stories, by any method of `check --model`.

    python benchmarks/continuity_llm.py --batch DIR [--method direct] [--model MODEL]
    python benchmarks/continuity_llm.py --forms ships-log,case-file --model MODEL [--base-url URL]

With a batch folder, each run writes the next round's requests there. Put the Batch output beside
them and run again, until it prints the figures. The stories are the 14 shortest labelled ones
outside the 12 on which the prompts were tuned, or the named pieces of continuity_forms.jsonl.
"""

import argparse
import json
import random
import sys
from pathlib import Path

import continuity_scoring as scoring
from continuity_support import shown, texts_of
from support import data_folder

from storyeval.continuity.api import check
from storyeval.continuity.options import METHODS

HERE = Path(__file__).parent
STORIES = 14
TUNING_STORIES, MAX_TUNING_WORDS, SEED = 12, 8_000, 14


def checked(corpus, model: str, method: str | None = None, **calls):
    """The finished check. Prints what it used, beside what its dry run foretells."""
    options = {"model": model, "method": method, "cache": False}
    result = check(corpus, min_confidence=0, **options, **calls)
    if result.pending:
        sys.exit(f"Waiting for {result.pending} replies to the requests in {calls['batch']}.")
    print(f"{result.signature}\n{len(result.failures)} failures\nused: {result.usage.describe()}")
    print(f"dry run: {check(corpus, dry_run=True, **options).usage.describe()}")
    return result


def labelled(forms: str | None) -> scoring.Labelled:
    if forms:
        texts = texts_of([HERE / "continuity_forms.jsonl"])
        pieces = scoring.load(HERE / "continuity_forms_labels.jsonl", texts)
        return {name: pieces[f"forms-{name}"] for name in forms.split(",")}
    texts = texts_of([data_folder() / "longform" / "stories.jsonl"])
    stories = scoring.load(data_folder() / "continuity" / "labels.jsonl", texts)
    words = {name: len(text.split()) for name, (text, _) in stories.items()}
    short = sorted(name for name in stories if words[name] < MAX_TUNING_WORDS)
    tuned_on = random.Random(SEED).sample(short, TUNING_STORIES)
    others = sorted((name for name in stories if name not in tuned_on), key=words.__getitem__)
    return {name: stories[name] for name in others[:STORIES]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=Path)
    parser.add_argument("--model", default="anthropic:claude")
    parser.add_argument("--base-url")
    parser.add_argument("--method", choices=METHODS)
    parser.add_argument("--forms")
    parser.add_argument("--show", choices=["missed", "unmatched"])
    options = vars(parser.parse_args())
    stories, show = labelled(options.pop("forms")), options.pop("show")
    corpus = [{"id": name, "text": text} for name, (text, _) in stories.items()]
    rows = checked(corpus, **options).to_dict()["stories"]
    for least in (0.9, 0.7, 0.6, 0.5):
        kept = {"stories": [row | {"findings": shown(row, least)} for row in rows]}
        figures = scoring.score(stories, kept, show if least == 0.6 else None)
        print(f"confidence {least} or more: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
