"""What the benchmark scripts share."""

import os
import subprocess
import sys
import time
from pathlib import Path

import storyeval

ROOT = Path(__file__).resolve().parents[1]


def data_folder() -> Path:
    """The public corpora. Without them a benchmark says so and ends."""
    folder = Path(os.environ.get("STORYEVAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        print("Skipped: the public corpora are absent; point STORYEVAL_DATA at them.")
        sys.exit(0)
    return folder


def longform() -> storyeval.Corpus:
    return storyeval.load(data_folder() / "longform" / "stories.jsonl")


def run_parts(*parts) -> None:
    """Run the parts named on the command line, or all, each in a process of its own.

    In one process they would share loaded models, and a child's peak memory is never
    reported as less than its parent's.
    """
    known = {part.__name__: part for part in parts}
    names = sys.argv[1:] or list(known)
    if not known.keys() >= set(names):
        sys.exit(f"Name any of: {', '.join(known)}.")
    if len(names) == 1:
        known[names[0]]()
    else:
        done = [subprocess.run([sys.executable, "-u", sys.argv[0], name]) for name in names]
        sys.exit(any(each.returncode for each in done))


def peak_gigabytes(usage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def cpu_seconds(work, *arguments) -> float:
    """Processor time, which other load on the machine disturbs less than the clock."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start
