"""A model's precision, recall and tokens on labelled stories, by any method of `check --model`.

    python benchmarks/continuity_llm.py
    python benchmarks/continuity_llm.py --batch DIR [--method direct] [--model MODEL] [--save]
    python benchmarks/continuity_llm.py --forms ships-log,case-file --model MODEL [--base-url URL]

Alone, it scores the findings in continuity_llm_findings.jsonl, which --save replaces.
With a batch folder, each run writes the next round's requests there. Put the Batch output beside
them and run again, until it prints the figures. The stories are the 14 shortest labelled ones
outside the 12 on which the prompts were tuned, or the named pieces of continuity_forms.jsonl.
"""

import argparse
import json
import sys
from pathlib import Path

import continuity_scoring as scoring
from continuity_support import shown, texts_of
from support import LONGFORM

from storyeval.continuity.api import check
from storyeval.continuity.options import METHODS
from storyeval.core.files import write_table

HERE = Path(__file__).parent
FINDINGS = HERE / "continuity_llm_findings.jsonl"
STORIES = [
    "aion-rp-llama-3.1-8b-p01",
    "deepseek-r1-p10",
    "gemma-3-4b-it-p10",
    "deepseek-r1-p04",
    "deepseek-r1-p01",
    "qwen3-1.7b-p09",
    "qwen3-235b-a22b-p09",
    "gemma-3-4b-it-p01",
    "gemma-3-27b-it-p02",
    "gemma-3-27b-it-p09",
    "gemma-3-27b-it-p01",
    "aion-rp-llama-3.1-8b-p04",
    "gemini-2.5-pro-preview-03-25-p02",
    "claude-opus-4-p10",
]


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
    texts = texts_of([Path(LONGFORM)])
    labels = scoring.read_lines(HERE / "continuity_labels_tuning.jsonl")
    return {
        name: scoring.apply_edits(
            texts[name], [each for each in labels if each["story_id"] == name]
        )
        for name in STORIES
    }


def save_findings(rows: list[dict]) -> None:
    """As offsets, since the quotes are other people's text."""
    kept = [
        {
            "story_id": row["id"],
            "confidence": finding["confidence"],
            "spans": [[each["start"], each["end"]] for each in finding["evidence"]],
        }
        for row in rows
        for finding in row["findings"] or ()
    ]
    write_table(FINDINGS, kept)


def saved_findings(stories: scoring.Labelled) -> list[dict]:
    findings = {name: [] for name in stories}
    for line in scoring.read_lines(FINDINGS):
        text, _ = stories[line["story_id"]]
        evidence = [{"start": a, "end": b, "quote": text[a:b]} for a, b in line["spans"]]
        findings[line["story_id"]].append(line | {"evidence": evidence, "message": ""})
    return [{"id": name, "findings": each} for name, each in findings.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=Path)
    parser.add_argument("--model", default="anthropic:claude")
    parser.add_argument("--base-url")
    parser.add_argument("--method", choices=METHODS)
    parser.add_argument("--forms")
    parser.add_argument("--show", choices=["missed", "unmatched"])
    parser.add_argument("--save", action="store_true")
    options = vars(parser.parse_args())
    is_new = any(options[k] != parser.get_default(k) for k in options.keys() - {"show", "save"})
    save = options.pop("save")
    stories, show = labelled(options.pop("forms")), options.pop("show")
    corpus = [{"id": name, "text": text} for name, (text, _) in stories.items()]
    rows = checked(corpus, **options).to_dict()["stories"] if is_new else saved_findings(stories)
    if save:
        save_findings(rows)
    for least in (0.9, 0.7, 0.6, 0.5):
        kept = {"stories": [row | {"findings": shown(row, least)} for row in rows]}
        figures = scoring.score(stories, kept, show if least == 0.6 else None)
        print(f"confidence {least} or more: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
