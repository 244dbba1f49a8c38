"""Rebuild the sample comparison from its recorded replies. No model is called."""

import shutil
import tempfile
from pathlib import Path

from storyeval.pipeline.comparing import compare

HERE = Path(__file__).parent
MODEL = "anthropic:claude"


def main() -> None:
    with tempfile.TemporaryDirectory() as run:
        result = compare(
            HERE / "prompts.txt", run, model=MODEL, judge=MODEL, words=500, replay=HERE / "replies"
        )
        if missing := result.to_dict()["pending"]:
            raise SystemExit(f"{missing} requests have no recorded reply: a prompt has changed.")
        for name in ("report.html", "stories.jsonl"):
            shutil.copyfile(Path(run, name), HERE / name)
    print(*result.summary, sep="\n")


if __name__ == "__main__":
    main()
