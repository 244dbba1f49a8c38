"""The stages of a run: which apply, in what order, and what each hands to the next."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, LabelTable, Progress, Result, choose, silent
from storyeval.core.files import write_table
from storyeval.corpus import Corpus, load_labels
from storyeval.judges.panel import PanelLike
from storyeval.judges.rubric import RubricLike
from storyeval.llm import ModelLike, Session
from storyeval.metrics.measuring import load_models
from storyeval.metrics.registry import MetricSettings, select
from storyeval.metrics.result import ScoreResult, as_ratings
from storyeval.pipeline import estimates
from storyeval.pipeline.checking import CheckResult, check
from storyeval.pipeline.judging import JudgeResult, judge
from storyeval.pipeline.ranking import rank
from storyeval.pipeline.scoring import score
from storyeval.pipeline.validating import validate

if TYPE_CHECKING:
    import pandas as pd

STAGES = ("score", "check", "judge", "rank", "validate", "report")


@dataclass(frozen=True, kw_only=True)
class Plan:
    judge: PanelLike | None = None
    rubric: RubricLike | None = None
    check_model: ModelLike | None = None
    human: Any = None
    skip: tuple[str, ...] = ()
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    seed: int = 0
    jobs: int = 1
    progress: Progress = silent
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name in (*self.skip, *self.options):
            choose(name, dict.fromkeys(STAGES), "stage")
        if not self.judge and (self.rubric or any(self.options.get("judge", {}).values())):
            raise InputError("The options for judging need a judge. Add --judge MODEL.")
        if not (
            self.wants("score")
            or self.wants("check")
            or self.wants("judge")
            or self.wants("validate")
        ):
            raise InputError("Every stage that applies is skipped. Leave one in.")

    def wants(self, stage: str) -> bool:
        applies = {"judge": bool(self.judge), "validate": self.human is not None}
        return stage not in self.skip and applies.get(stage, True)

    def keywords(self, stage: str) -> dict[str, Any]:
        return {"seed": self.seed, "progress": self.progress, **self.options.get(stage, {})}

    @property
    def files(self) -> list[Path]:
        return [Path(self.human)] if isinstance(self.human, str | os.PathLike) else []


@dataclass(frozen=True)
class Unfinished(Result):
    """Stands for a late stage that could not be done, so that the earlier ones are still saved."""

    failure: Failure

    def to_dict(self) -> dict[str, Any]:
        return {"failures": [self.failure.to_dict()], "pending": 0}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([self.failure.to_dict()])


class Stages:
    """Making one checks all that can be checked quickly, so that a mistake costs no long wait."""

    def __init__(self, plan: Plan, corpus: Corpus) -> None:
        self.plan, self.corpus = plan, corpus
        self.results: dict[str, Result] = {}
        self._human = None if plan.human is None else load_labels(plan.human)
        scoring = plan.options.get("score", {})
        settings = {
            each.name: scoring[each.name] for each in fields(MetricSettings) if each.name in scoring
        }
        self._metrics = (
            select(scoring.get("metrics"), MetricSettings(**settings))
            if plan.wants("score")
            else []
        )

    def forecast(self, *, replays: bool) -> str:
        plan = self.plan
        calls = plan.wants("judge") or (plan.wants("check") and bool(plan.check_model))
        return estimates.run_forecast(
            self.corpus,
            self._metrics,
            jobs=plan.jobs,
            checks=plan.wants("check"),
            calls=calls and not replays,
        )

    def run(self, session: Session, cache: Any) -> dict[str, Result]:
        """Model calls go first: they are the likeliest to be refused, and none is ever lost."""
        plan, results = self.plan, self.results
        spreading: dict[str, Any] = {"jobs": plan.jobs, "scheduler": plan.scheduler, "cache": cache}
        if not (session.dry_run or plan.scheduler):
            load_models(self.corpus, self._metrics)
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
        if plan.wants("score"):
            results["score"] = score(self.corpus, **spreading, **plan.keywords("score"))
        self._rank_and_validate()
        return results

    def write_tables(self, folder: Path) -> None:
        for result in self.results.values():
            if isinstance(result, ScoreResult):
                write_table(folder / "scores.csv", as_ratings(result))
            elif isinstance(result, JudgeResult) and result.has_rows:
                result.write(folder / f"{result.kind}.csv")
            elif isinstance(result, CheckResult):
                table = result.to_frame()
                write_table(folder / "findings.csv", table.to_dict("records"), list(table))

    def _rank_and_validate(self) -> None:
        plan, human = self.plan, self._human
        judged, scored = self.results.get("judge"), self.results.get("score")
        verdicts = judged.tables[:1] if isinstance(judged, JudgeResult) else ()
        if plan.wants("rank") and human is not None:
            self._attempt("rank_human", partial(self._rank, human))
        if plan.wants("rank") and verdicts and len(self.corpus.systems) > 1:
            corrects = human is not None and human.kind == verdicts[0].kind
            ways = [partial(self._rank, verdicts[0], human=human)] if corrects else []
            self._attempt("rank", *ways, partial(self._rank, verdicts[0]))
        if plan.wants("validate"):
            rows = as_ratings(scored) if isinstance(scored, ScoreResult) else []
            rows = [row for row in rows if row["score"] is not None]
            metrics = [replace(load_labels(rows), source="the metrics")] if rows else []
            validation = partial(validate, human, stories=self.corpus, **plan.keywords("validate"))
            choices = [[*verdicts, *metrics], metrics] if verdicts else [metrics]
            self._attempt("validate", *(partial(validation, tables or None) for tables in choices))

    def _rank(self, table: LabelTable, human: LabelTable | None = None) -> Result:
        # The summary needs one board that speaks for all the criteria.
        criteria = set(table.frame["criterion"].str.casefold())
        total = (
            table.kind == "ratings" and len(criteria) > 1 and not criteria & {"overall", "total"}
        )
        ranking = partial(rank, table, stories=self.corpus, **self.plan.keywords("rank"))
        if human is None or not total:
            return ranking(human=human, total=total)
        # A total cannot be corrected by people's labels, but each of its criteria can.
        plain, corrected = ranking(total=True), ranking(human=human)
        boards = (board for board in corrected.boards if board.control == "human")
        notes = tuple(dict.fromkeys([*plain.notes, *corrected.notes]))
        return replace(plain, boards=(*plain.boards, *boards), notes=notes)

    def _attempt(self, stage: str, *ways: Callable[[], Result]) -> None:
        """Keep the first way that works. The first that does not is a failure of the run."""
        for work in ways:
            try:
                self.results[stage] = work()
                return
            except InputError as error:
                failure = Failure("the labels", stage, str(error))
                self.results.setdefault(f"{stage}_failed", Unfinished(failure))
