"""What the benchmark scripts share."""

import os
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def data_folder() -> Path:
    """The public corpora. Without them a benchmark says so and ends."""
    folder = Path(os.environ.get("STORYEVAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        print("Skipped: the public corpora are absent; point STORYEVAL_DATA at them.")
        sys.exit(0)
    return folder


def cpu_seconds(work, *arguments) -> float:
    """Processor time, which other load on the machine disturbs less than the clock."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start
