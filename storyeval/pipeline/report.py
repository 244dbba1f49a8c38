"""`report`: a stored run drawn again, as a page, a table, or a folder of plots and tables."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import UndefinedError

from storyeval.core import InputError, Result, choose
from storyeval.core.files import check_writable, refuse_overwrite, write_text
from storyeval.pipeline.run import RunResult
from storyeval.reports.methods import methods_paragraph
from storyeval.reports.plots import collecting
from storyeval.reports.run_report import run_report
from storyeval.reports.summary import summarise
from storyeval.reports.table import Table
from storyeval.reports.table_formats import FORMATS
from storyeval.reports.tables import all_tables, main_table
from storyeval.runs import folder
from storyeval.runs.folder import StoredRun

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

_EXPORTED = ".storyeval-export"
"""Lists the files that an export wrote, which the next one may replace."""


@dataclass(frozen=True)
class TableResult(Result):
    text: str
    methods: str
    _table: Table = field(repr=False)
    _stored: StoredRun = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        shown = {"table": self.text, "methods": self.methods}
        return shown | {"failures": self._stored.failures, "pending": self._stored.pending}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows, columns = list(self._table.rows), self._table.columns
        values = {each.name: [each.cell(row).value for row in rows] for each in columns}
        return pd.DataFrame({self._table.heading: rows} | values)


def report(
    run: PathLike,
    out: PathLike | None = None,
    *,
    export: PathLike | None = None,
    all_texts: bool = False,
) -> RunResult:
    """Draw a stored run's report again, into the run or into the HTML file `out`.

    `export` names a folder that also gets each plot as SVG and PDF, and each table as CSV,
    Markdown and LaTeX. `all_texts` keeps every story's text, however large the page grows.
    """
    source = Path(run)
    stored = folder.read_run(source)
    page = source / folder.REPORT if out is None else Path(out)
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: a report is a web page. End its name with .html.")
    check_writable(page)
    files: dict[str, bytes] = {}
    with reading_documents(source), collecting() if export else nullcontext(files) as files:
        html, summary = run_report(stored, all_texts=all_texts), summarise(stored)
        if export:
            files |= {name: text.encode(errors="replace") for name, text in _table_files(stored)}
    if export:
        _write_export(Path(export), files)
    write_text(page, html)
    if out is None:
        folder.add_file(source, folder.REPORT)
    return RunResult(source, page, tuple(summary), {}, stored)


def report_table(
    run: PathLike, form: str, *, columns: Sequence[str] = (), out: PathLike | None = None
) -> TableResult:
    """One row a system, with intervals and n, as `csv`, `markdown` or `latex`."""
    source, write = Path(run), choose(form, FORMATS, "table format").write
    stored = folder.read_run(source)
    with reading_documents(source):
        table = main_table(stored, columns, every=form == "csv")
        methods = methods_paragraph(stored)
    if not table.columns:
        raise InputError(f"{source} has no figures for a table. Its report says what it holds.")
    text = write(table, methods)
    if out is not None:
        own = [source / name for name in (folder.MANIFEST, *stored.manifest.files)]
        refuse_overwrite(Path(out), own)
        if Path(out).exists() and any(Path(out).name == e.name for e in stored.manifest.inputs):
            raise InputError(f"{out} has the name of one of the run's inputs. Choose another.")
        write_text(Path(out), text)
    return TableResult(text, methods, table, stored)


@contextmanager
def reading_documents(source: object) -> Iterator[None]:
    """A key that is missing from a stored document is bad input, not a fault of ours."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, UndefinedError) as error:
        raise InputError(
            f"{source}: its files are damaged ({error!r}). Make the run again."
        ) from None


def _table_files(stored: StoredRun) -> Iterator[tuple[str, str]]:
    for name, table in all_tables(stored).items():
        for form in FORMATS.values():
            methods = methods_paragraph(stored) if name == "systems" else ""
            yield name + form.suffix, form.write(table, methods)


def _write_export(target: Path, files: Mapping[str, bytes]) -> None:
    """Nothing is replaced until every file is written, and nothing that is not ours ever is."""
    try:
        record = target / _EXPORTED
        ours = record.read_text("utf-8", "replace").split() if record.is_file() else []
        if theirs := [name for name in files if name not in ours and (target / name).exists()]:
            raise InputError(f"{target / theirs[0]} would be overwritten. Export to a new folder.")
        target.mkdir(parents=True, exist_ok=True)
        everything = {_EXPORTED: "\n".join(sorted({*ours, *files})).encode(), **files}
        with tempfile.TemporaryDirectory(dir=target, prefix=".") as staging:
            for name, contents in everything.items():
                Path(staging, name).write_bytes(contents)
            for name in everything:
                Path(staging, name).replace(target / name)
    except OSError as error:
        raise InputError(
            f"{target}: cannot export there ({error.strerror}). Choose another folder."
        ) from None
