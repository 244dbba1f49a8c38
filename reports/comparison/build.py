"""Rebuild the sample comparison from its recorded replies. No model is called."""

import json
import shutil
import tempfile
from pathlib import Path

from storyeval.pipeline.compare import compare
from storyeval.pipeline.report import report

HERE = Path(__file__).parent
MODEL = "anthropic:claude"
CAVEAT = (
    "The replies came from a Claude model that worked through the batch files, not from an API. "
    "The writer saw every system's requests, so some motifs recur across systems. The judge, a "
    "separate instance, saw both orders of each pair, so their agreement says nothing of its bias."
)


def main() -> None:
    with tempfile.TemporaryDirectory() as run:
        result = compare(
            HERE / "prompts.txt", run, model=MODEL, judge=MODEL, words=500, replay=HERE / "replies"
        )
        if missing := result.to_dict()["pending"]:
            raise SystemExit(f"{missing} requests have no recorded reply: a prompt has changed.")
        path = Path(run, "manifest.json")
        manifest = json.loads(path.read_text(encoding="utf-8"))
        manifest["caveats"].append(CAVEAT)
        path.write_text(json.dumps(manifest), encoding="utf-8")
        summary = report(run).summary
        for name in ("report.html", "stories.jsonl"):
            shutil.copyfile(Path(run, name), HERE / name)
    print(*summary, sep="\n")


if __name__ == "__main__":
    main()
