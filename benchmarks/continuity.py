"""Precision and recall of `storyeval check` on the continuity labels, and its rate on novels.

    python benchmarks/continuity.py [--parts tuning,held-out,novels] [-- CHECK ARGUMENTS]

The labels are model-labelled. The offline rules were tuned on those in the data folder. Held out
are those of continuity_labels.jsonl: offsets into 16 other stories, and the words of each edit.
Arguments after `--` go to `check`, as in `-- --model MODEL`.
"""

import argparse
import json
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from continuity_support import load_scorer, run_check, shown
from support import data_folder

from storyeval.continuity.findings import KINDS

HELD_OUT = Path(__file__).with_name("continuity_labels.jsonl")
BANDS = (0.0, 0.3, 0.5, 0.7, 0.85, 1.01)


def labelled(part: str, extra: list[str]) -> None:
    scorer = load_scorer()
    labels = HELD_OUT if part == "held-out" else data_folder() / "continuity/labels.jsonl"
    stories = scorer.load(labels)
    document = run_check({name: text for name, (text, _) in stories.items()}, extra)

    def rows(low: float, high: float, kinds: Collection[str] = KINDS) -> list[dict]:
        return [
            row | {"findings": [each for each in found if each["kind"] in kinds]}
            for row in document["stories"]
            if (found := shown(row, low, high)) is not None
        ]

    def cell(low: float, high: float, kinds: Collection[str]) -> str:
        chosen = rows(low, high, kinds)
        count = sum(len(row["findings"]) for row in chosen)
        precision = scorer.score(stories, {"stories": chosen}, None)["precision"]
        return f"{precision:.2f} ({count})" if count else "-"

    by_default = {"stories": rows(document["default_confidence"], BANDS[-1])}
    print(f"\n{part}: {json.dumps(scorer.score(stories, by_default, None))}")
    print("\nPrecision (findings) by kind and confidence")
    print(f"{'':12}", *(f"{low:.2f} to {min(high, 1):.2f}" for low, high in pairwise(BANDS)))
    for name, kinds in {**{kind: [kind] for kind in KINDS}, "all": KINDS}.items():
        cells = [cell(low, high, kinds) for low, high in pairwise(BANDS)]
        if set(cells) != {"-"}:
            print(f"{name:12}", *(f"{each:>12}" for each in cells))


def novels(extra: list[str]) -> None:
    document = run_check(sorted((data_folder() / "novels").glob("*.txt")), extra)
    rows = [
        (row["id"], row["words"], len(shown(row, document["default_confidence"])))
        for row in document["stories"]
        if row["findings"] is not None
    ]
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print(f"\n{'novel':50}{'words':>9}{'findings':>10}{'per 10,000':>12}")
    for name, words, count in rows:
        print(f"{name[:48]:50}{words:9,}{count:10}{count * 10_000 / words:12.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", default="tuning,held-out,novels")
    parser.add_argument("extra", nargs="*", metavar="CHECK ARGUMENTS")
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        if part == "novels":
            novels(arguments.extra)
        elif part in ("tuning", "held-out"):
            labelled(part, arguments.extra)
        else:
            parser.error(f"there is no part named {part!r}")


if __name__ == "__main__":
    main()
