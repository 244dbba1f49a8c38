"""Users' own Python files, which register metrics and the like for the command line."""

import runpy
import traceback
from pathlib import Path

from storyeval.core import InputError


def run_plugin(path: Path) -> None:
    try:
        runpy.run_path(str(path))
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(
            f"{path}{lines[-1] if lines else ''}: {type(error).__name__}: {error}. "
            "Fix the file, or leave out --plugin."
        ) from None
