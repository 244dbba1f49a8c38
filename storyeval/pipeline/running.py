"""`run`: every stage over one corpus, kept in a folder with its report."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from storyeval.core import Progress, Result, listed, silent
from storyeval.core.files import write_text
from storyeval.corpus import Corpus, Source, load
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import RubricLike
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline.stages import Plan, Stages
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
    source: Source,
    out: str | os.PathLike[str],
    *,
    judge: PanelLike | None = None,
    rubric: RubricLike | None = None,
    check_model: ModelLike | None = None,
    human: Any = None,
    skip: Iterable[str] = (),
    options: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> RunResult:
    """Score, check, judge, rank and validate a corpus, and write the run and its report to `out`.

    The `judge` compares pairs unless given a `rubric`. The check is offline unless given a
    `check_model`. `human` is a table of people's labels. `options` holds further keywords for
    each stage, as in `{"score": {"metrics": ["words"]}}`.
    """
    plan = Plan(
        judge,
        rubric,
        check_model,
        human,
        tuple(skip),
        options or {},
        seed,
        jobs,
        progress,
        scheduler,
    )
    return carry_out(plan, load(source), Path(out), calls)


def carry_out(
    plan: Plan,
    corpus: Corpus,
    out: Path,
    calls: CallOptions,
    *,
    title: str | None = None,
    caveats: Iterable[str] = (),
    extend: Callable[[Mapping[str, Result]], Mapping[str, Result]] | None = None,
) -> RunResult:
    """`extend` adds results of the caller's own, worked out from those of the stages."""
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
    about: Document = {
        "title": title or _title(corpus),
        "corpus": corpus.describe(),
        "caveats": [*caveats, *warnings],
    }
    stored = folder.describe_run(corpus, documents, inputs, **about)
    if is_dry:
        return RunResult(
            None, None, (f"This would take {session.usage.describe()}.",), results, stored
        )
    return _save(out, stored, stages, results)


def _save(out: Path, stored: StoredRun, stages: Stages, results: Mapping[str, Result]) -> RunResult:
    reports = "report" not in stages.plan.skip
    with folder.writing(out, stored) as staging:
        stages.write_tables(staging)
        if reports:
            write_text(staging / folder.REPORT, run_report(stored))
    return RunResult(
        out, out / folder.REPORT if reports else None, tuple(summarise(stored)), results, stored
    )


def _title(corpus: Corpus) -> str:
    if len(corpus.systems) <= 3:
        return f"Stories by {listed(corpus.systems)}"
    return f"Stories by {len(corpus.systems):,} systems"
