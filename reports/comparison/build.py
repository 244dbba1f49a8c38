"""Rebuild the sample comparison from its recorded replies. No model is called."""

import json
import shutil
import tempfile
from pathlib import Path

from storyeval.core import Context
from storyeval.generators.options import GenerateOptions
from storyeval.pipeline.compare import compare
from storyeval.pipeline.options import RunOptions
from storyeval.pipeline.report import report

HERE = Path(__file__).parent
MODEL = "anthropic:claude"
SYSTEMS = "single-pass,agents-room,storywriter,magnet,ibsen"
CAVEAT = (
    "The replies came from a Claude model that worked through the batch files, not from an API. "
    "The writer saw every system's requests, so some motifs recur across systems. The judge, a "
    "separate instance, saw both orders of each pair, so their agreement says nothing of its bias."
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder)
        result = compare(
            HERE / "prompts.txt",
            run,
            MODEL,
            GenerateOptions(systems=SYSTEMS, words=500),
            RunOptions(panel=MODEL),
            Context(),
            {"replay": HERE / "replies"},
        )
        if missing := result.pending:
            raise SystemExit(f"{missing} requests have no recorded reply: a prompt has changed.")
        path = run / "manifest.json"
        manifest = json.loads(path.read_text(encoding="utf-8"))
        manifest["caveats"].append(CAVEAT)
        manifest["caveat_codes"].append({"code": "replayed", "level": "info"})
        path.write_text(json.dumps(manifest), encoding="utf-8")
        summary = report(run).summary
        for name in ("report.html", "stories.jsonl"):
            shutil.copyfile(run / name, HERE / name)
    print(*summary, sep="\n")


if __name__ == "__main__":
    main()
