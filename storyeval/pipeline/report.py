"""`report`: a stored run drawn again, as a page, a table, or a folder of plots and tables."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, InstanceOf

from storyeval.core import InputError, choose
from storyeval.core.files import check_writable, refuse_overwrite, write_text
from storyeval.core.records import Result
from storyeval.pipeline.run import RunResult
from storyeval.reports.methods import methods_paragraph
from storyeval.reports.plots import collecting
from storyeval.reports.run import Run, failure_rows
from storyeval.reports.run_report import run_report
from storyeval.reports.summary import summarise
from storyeval.reports.table import Table
from storyeval.reports.table_formats import FORMATS
from storyeval.reports.tables import all_tables, main_table
from storyeval.runs import folder

if TYPE_CHECKING:
    import pandas as pd

_EXPORTED = ".storyeval-export"
"""Lists the files that an export wrote, which the next one may replace."""


class TableResult(Result):
    table: str
    """In the format that was asked for."""
    methods: str
    figures: InstanceOf[Table] = Field(repr=False, exclude=True)
    run: InstanceOf[Run] = Field(repr=False, exclude=True)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"failures": failure_rows(self.run.results.values())}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows, columns = list(self.figures.rows), self.figures.columns
        values = {each.name: [each.cell(row).value for row in rows] for each in columns}
        return pd.DataFrame({self.figures.heading: rows} | values)


def report(
    source: Path,
    out: Path | None = None,
    *,
    export: Path | None = None,
    all_texts: bool = False,
) -> RunResult:
    """Draw a stored run's report again, into the run or into the HTML file `out`.

    `export` names a folder that also gets each plot as SVG and PDF, and each table as CSV,
    Markdown and LaTeX. `all_texts` keeps every story's text, however large the page grows.
    """
    run = Run.read(source)
    page = out or source / folder.REPORT
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{page}: a report is a web page. End its name with .html.")
    check_writable(page)
    files: dict[str, bytes] = {}
    with collecting() if export else nullcontext(files) as files:
        html, summary = run_report(run, all_texts=all_texts), summarise(run)
        if export:
            files |= {name: text.encode(errors="replace") for name, text in _table_files(run)}
    if export:
        _write_export(export, files)
    write_text(page, html)
    if out is None:
        folder.add_file(source, folder.REPORT)
    return RunResult.of(run.results, summary, folder=source, report=page)


def report_table(
    source: Path, form: str, *, columns: Sequence[str] = (), out: Path | None = None
) -> TableResult:
    """One row a system, with intervals and n, as `csv`, `markdown` or `latex`."""
    write = choose(form, FORMATS, "table format").write
    run = Run.read(source)
    table, methods = (
        main_table(run, columns, every=form == "csv"),
        methods_paragraph(run),
    )
    if not table.columns:
        raise InputError(f"{source} has no figures for a table. Its report says what it holds.")
    text = write(table, methods)
    if out is not None:
        own = [source / name for name in (folder.MANIFEST, *run.manifest.files)]
        refuse_overwrite(out, own)
        if out.exists() and any(out.name == e.name for e in run.manifest.inputs):
            raise InputError(f"{out} has the name of one of the run's inputs. Choose another.")
        write_text(out, text)
    return TableResult(
        table=text,
        methods=methods,
        figures=table,
        run=run,
        failures=run.failures,
        pending=run.pending,
    )


def _table_files(run: Run) -> Iterator[tuple[str, str]]:
    for name, table in all_tables(run).items():
        for form in FORMATS.values():
            methods = methods_paragraph(run) if name == "systems" else ""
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
