"""What the continuity benchmarks share: running `storyeval check` as a user would."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from support import data_folder

from storyeval.continuity import llm, offline


def load_scorer():
    """The scoring script that comes with the labels."""
    sys.path.append(str(data_folder().parent / "tools"))
    import score_continuity

    return score_continuity


def run_check(stories: dict[str, str] | list[Path], extra: list[str]) -> dict:
    """The JSON document, doubtful findings included, for texts by id or for files."""
    with tempfile.TemporaryDirectory() as folder:
        paths = stories
        if isinstance(stories, dict):
            paths = [Path(folder) / "stories.jsonl"]
            rows = (json.dumps({"id": name, "text": text}) + "\n" for name, text in stories.items())
            paths[0].write_text("".join(rows), encoding="utf-8")
        options = ["--json", "--min-confidence", "0", "--jobs", "1", *extra]
        command = [sys.executable, "-m", "storyeval", "check", *map(str, paths), *options]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout.strip():
        sys.exit(f"check failed with status {done.returncode}.")
    document = json.loads(done.stdout)
    if document["pending"]:
        sys.exit(f"Waiting for {document['pending']} batch replies; run this again with them.")
    tier = llm if any(word.startswith("--model") for word in extra) else offline
    return document | {"default_confidence": tier.DEFAULT_CONFIDENCE}


def shown(story: dict, low: float, high: float = 2.0) -> list[dict] | None:
    """A story's findings in a band of confidence; None, as ever, if it was not read."""
    if story["findings"] is None:
        return None
    return [finding for finding in story["findings"] if low <= finding["confidence"] < high]
