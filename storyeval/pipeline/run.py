"""`run`: every stage over one corpus, kept in a folder with its report."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from storyeval.core import Failure, Progress, Result, listed, silent
from storyeval.core.files import without_folders, write_text
from storyeval.corpus import Corpus, Source, load
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import RubricLike
from storyeval.labels.prepare import Labels
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline.confounds import confound_warnings
from storyeval.pipeline.plan import RunOptions
from storyeval.pipeline.stages import Stages
from storyeval.reports.run_report import run_report
from storyeval.reports.summary import summarise
from storyeval.runs import folder
from storyeval.runs.folder import Document, StoredRun

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult(Result):
    """`folder` and `report` are None where nothing was written, as in a dry run."""

    folder: Path | None
    report: Path | None
    summary: tuple[str, ...]
    stages: Mapping[str, Result] = field(repr=False)
    """Each stage's own result, by name."""
    _stored: StoredRun = field(repr=False)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(Failure(**failure) for failure in self._stored.failures)

    def to_dict(self) -> dict[str, Any]:
        return {
            "folder": self.folder and str(self.folder),
            "report": self.report and str(self.report),
            "summary": list(self.summary),
            **self._stored.documents,
            "failures": self._stored.failures,
            "pending": self._stored.pending,
        }

    def to_frame(self) -> "pd.DataFrame":
        """The leaderboards if there are any, and else the first stage's table."""
        import pandas as pd

        preferred = [
            self.stages[name] for name in ("rank", "rank_human", "score") if name in self.stages
        ]
        tables = (result.to_frame() for result in [*preferred, *self.stages.values()])
        return next(tables, pd.DataFrame())


def run(
    corpus: Source,
    out: str | os.PathLike[str],
    *,
    judge: PanelLike | None = None,
    rubric: RubricLike | None = None,
    check_model: ModelLike | None = None,
    human: Labels | None = None,
    skip: str | Iterable[str] = (),
    options: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> RunResult:
    """Score, check, judge, rank and validate a corpus, and write the run and its report.

    Args:
        corpus: Whatever `load` takes.
        out: A new folder, an empty one or an earlier run.
        judge: A model, or several. It compares pairs unless given a `rubric`.
        rubric: A rubric's name or file.
        check_model: A model to look for continuity errors. With none, the check is offline.
        human: People's labels, as `validate` takes them, to rank by and validate against.
        skip: Stages to leave out: score, check, judge, rank, validate or report.
        options: Further keywords for each stage's function, as in
            `{"score": {"metrics": ["words"]}}`. The `columns` and `scale` under `validate`
            describe `human` for ranking too.
        seed: The seed of all sampling.
        jobs: Processes that score and check.
        scheduler: The address of a Dask cluster on which to score and check.
        progress: Called with a stage's name, the items done and the items in all.
        **calls: How models are called, as for `judge`: `base_url`, `batch`, `cache` and so on.
    """
    plan = RunOptions(
        judge=judge,
        rubric=rubric,
        check_model=check_model,
        human=human,
        skip=(skip,) if isinstance(skip, str) else tuple(skip),
        options=options or {},
        seed=seed,
        jobs=jobs,
        progress=progress,
        scheduler=scheduler,
    )
    return carry_out(plan, load(corpus), Path(out).expanduser(), calls)


def carry_out(
    plan: RunOptions,
    corpus: Corpus,
    out: Path,
    calls: CallOptions,
    *,
    title: str | None = None,
    caveats: Iterable[str] = (),
    extend: Callable[[Mapping[str, Result]], Mapping[str, Result]] | None = None,
    write_more: Callable[[Path], None] | None = None,
) -> RunResult:
    """Run the stages and save the run.

    `extend` adds results of the caller's own, worked out from those of the stages. `write_more`
    is given a folder for further files, which move in with the rest.
    """
    stages = Stages(plan, corpus)
    inputs = [*corpus.files, *plan.files]
    is_dry = calls.get("dry_run", False)
    if not is_dry:
        folder.claim(out, inputs)
    log.info(stages.forecast(replays=bool(calls.get("replay"))))
    with open_session(**calls) as session:
        results = stages.run(session, calls.get("cache"))
    if extend is not None:
        results |= extend(results)
    documents = {name: result.to_dict() for name, result in results.items()}
    warnings = [note for note in corpus.notes if note.startswith("Warning")]
    warnings += confound_warnings(corpus)
    about: Document = {
        "title": title or _title(corpus),
        "corpus": corpus.describe(),
        "caveats": [*caveats, *(without_folders(each, inputs) for each in warnings)],
    }
    stored = folder.describe_run(corpus, documents, inputs, **about)
    if is_dry:
        return RunResult(
            None, None, (f"This would take {session.usage.describe()}.",), results, stored
        )
    summary = tuple(summarise(stored))
    if folder.would_lose_finished(out, stored):
        return RunResult(None, None, summary, results, stored)
    with folder.writing(out, stored) as staging:
        stages.write_tables(staging)
        if write_more:
            write_more(staging)
        if plan.wants("report"):
            write_text(staging / folder.REPORT, run_report(stored))
    report = out / folder.REPORT if plan.wants("report") else None
    return RunResult(out, report, summary, results, stored)


def _title(corpus: Corpus) -> str:
    if len(corpus.systems) <= 3:
        return f"Stories by {listed(corpus.systems)}"
    return f"Stories by {len(corpus.systems):,} systems"
