"""The stages of a run: which apply, in what order, and what each hands to the next."""

from pathlib import Path
from typing import Any

from storyeval.continuity.api import CheckResult, check
from storyeval.core import LabelTable, Result
from storyeval.core.files import write_table
from storyeval.corpus import Corpus
from storyeval.judges.api import JudgeResult, judge
from storyeval.llm import Session
from storyeval.metrics import timing
from storyeval.metrics.api import Scorer
from storyeval.metrics.result import RATING_COLUMNS, ScoreResult, as_ratings
from storyeval.pipeline.label_stages import LabelStages
from storyeval.pipeline.plan import Plan
from storyeval.runs.parallel import Workers


class Stages:
    """Making one checks all that can be checked quickly, so that a mistake costs no long wait."""

    def __init__(self, plan: Plan, corpus: Corpus) -> None:
        self.plan, self.corpus = plan, corpus
        self.results: dict[str, Result] = {}
        self._labels = LabelStages(plan, corpus)
        scoring = plan.options.get("score", {})
        self._scorer = Scorer(corpus, **scoring) if plan.wants("score") else None

    def forecast(self, *, replays: bool) -> str:
        plan = self.plan
        calls = plan.wants("judge") or (plan.wants("check") and bool(plan.check_model))
        return timing.run_forecast(
            self.corpus,
            self._scorer.metrics if self._scorer else [],
            jobs=plan.jobs,
            checks=plan.wants("check"),
            calls=calls and not replays,
        )

    def run(self, session: Session, cache: Any) -> dict[str, Result]:
        """Model calls go first: they are the likeliest to be refused, and none is ever lost."""
        plan, results = self.plan, self.results
        spreading: dict[str, Any] = {"jobs": plan.jobs, "scheduler": plan.scheduler, "cache": cache}
        if self._scorer and not (session.dry_run or plan.scheduler):
            self._scorer.load_models()
        if plan.judge and plan.wants("judge"):
            keywords: dict[str, Any] = {"rubric": plan.rubric} | plan.keywords("judge")
            results["judge"] = judge(self.corpus, model=plan.judge, session=session, **keywords)
        if plan.wants("check") and (plan.check_model or not session.dry_run):
            results["check"] = check(
                self.corpus,
                model=plan.check_model,
                session=session,
                **spreading,
                **plan.keywords("check"),
            )
        if session.dry_run:
            return results
        if self._scorer:
            workers = Workers.of(**spreading, progress=plan.progress)
            results["score"] = self._scorer.run(workers, plan.seed)
        metrics = self._table("score") if plan.wants("validate") else None
        return results | self._labels.run(self._table("judge"), metrics)

    def _table(self, stage: str) -> LabelTable | None:
        result = self.results.get(stage)
        tables = result.tables if isinstance(result, ScoreResult | JudgeResult) else ()
        return tables[0] if tables else None

    def write_tables(self, folder: Path) -> None:
        self._labels.write_human(folder / "human.csv")
        for result in self.results.values():
            if isinstance(result, ScoreResult):
                write_table(folder / "scores.csv", as_ratings(result), RATING_COLUMNS)
            elif isinstance(result, JudgeResult) and result.has_rows:
                result.write(folder / f"{result.kind}.csv")
            elif isinstance(result, CheckResult):
                table = result.to_frame()
                write_table(folder / "findings.csv", table.to_dict("records"), list(table))
