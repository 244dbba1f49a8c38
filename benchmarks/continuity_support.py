"""What the continuity benchmarks share: running `storyeval check` as a user would."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import storyeval
from storyeval.continuity import linter, llm


def texts_of(corpus: list[Path]) -> dict[str, str]:
    return {story.id: story.text for path in corpus for story in storyeval.load(path)}


def run_check(stories: dict[str, str] | list[Path], extra: list[str]) -> dict:
    """The JSON document, doubtful findings included, for texts by id or for files."""
    with tempfile.TemporaryDirectory() as folder:
        paths = stories
        if isinstance(stories, dict):
            paths = [Path(folder) / "stories.jsonl"]
            rows = (json.dumps({"id": name, "text": text}) + "\n" for name, text in stories.items())
            paths[0].write_text("".join(rows), encoding="utf-8")
        options = ["--json", "--min-confidence", "0", *extra]
        command = [sys.executable, "-m", "storyeval", "check", *map(str, paths), *options]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout.strip():
        sys.exit(f"check failed with status {done.returncode}.")
    document = json.loads(done.stdout)
    if document["pending"]:
        sys.exit(f"Waiting for {document['pending']} batch replies; run this again with them.")
    tier = llm if any(word.startswith("--model") for word in extra) else linter
    return document | {"default_confidence": tier.DEFAULT_CONFIDENCE}


def shown(story: dict, least: float) -> list[dict] | None:
    """A story's findings of at least this confidence; None, as ever, if it was not read."""
    if story["findings"] is None:
        return None
    return [finding for finding in story["findings"] if finding["confidence"] >= least]
