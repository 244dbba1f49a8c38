"""`report`: a stored run drawn again."""

import os
from pathlib import Path

from jinja2 import UndefinedError

from storyeval.core import InputError
from storyeval.core.files import write_text
from storyeval.pipeline.running import RunResult
from storyeval.reports.run_report import run_report
from storyeval.reports.summary import summarise
from storyeval.runs import folder


def report(run: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> RunResult:
    """Draw a stored run's report again, into the run or into the HTML file `out`."""
    source = Path(run)
    stored = folder.read_run(source)
    page = source / folder.REPORT if out is None else Path(out)
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: a report is a web page. End its name with .html.")
    try:
        html, summary = run_report(stored), summarise(stored)
    except (LookupError, TypeError, UndefinedError) as error:
        raise InputError(
            f"{source}: its files are damaged ({error!r}). Make the run again."
        ) from None
    write_text(page, html)
    if out is None:
        folder.add_file(source, folder.REPORT)
    return RunResult(source, page, tuple(summary), {}, stored)
