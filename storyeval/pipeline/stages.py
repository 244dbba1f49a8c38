"""The stages of a run: which apply, in what order, and what each hands to the next.

The last stages of a run, which work on labels: `rank` and `validate`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from storyeval.continuity.api import CheckResult, check
from storyeval.core import Context, Failure, InputError, LabelTable, Result
from storyeval.core.files import without_folders, write_table
from storyeval.corpus import Corpus
from storyeval.corpus.story_rows import STORY_COLUMNS
from storyeval.judges.api import JudgeResult, judge
from storyeval.labels.prepare import as_sources, prepare_all
from storyeval.labels.scales import parse_scale
from storyeval.labels.select import as_names, check_names, systems_in, unlabelled_rows
from storyeval.llm import Session
from storyeval.metrics import timing
from storyeval.metrics.api import Scorer
from storyeval.metrics.result import RATING_COLUMNS, ScoreResult, as_ratings
from storyeval.pipeline.plan import RunOptions, files_among
from storyeval.ranking.api import RankResult, rank
from storyeval.stats.resampling import Resampling
from storyeval.validation.api import validate

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Unfinished(Result):
    """Stands for a late stage that could not be done, so that the earlier ones are still saved."""

    failure: Failure

    def to_dict(self) -> dict[str, Any]:
        return {"failures": [self.failure.to_dict()], "pending": 0}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([self.failure.to_dict()])


@dataclass
class LabelStages:
    """Making one reads people's labels and checks the options that describe them."""

    plan: RunOptions
    corpus: Corpus
    human: LabelTable | None = field(init=False)

    def __post_init__(self) -> None:
        validating = self.plan.keywords("validate")
        parse_scale(validating.get("scale"))
        self.human = _read_human(as_sources(self.plan.human), validating.get("columns"))
        known = {*self.corpus.systems, *(systems_in(self.human) if self.human else ())}
        for stage in ("rank", "validate"):
            check_names(self._excluded(stage), known, "system")
            Resampling(count=self.plan.keywords(stage).get("resamples", 0))

    def run(self, verdicts: LabelTable | None, metrics: LabelTable | None) -> dict[str, Result]:
        plan, human = self.plan, self.human
        results: dict[str, Result] = {}
        scale = (
            plan.keywords("validate").get("scale") if human and human.kind == "ratings" else None
        )
        if plan.wants("rank") and human:
            results |= _attempt("rank_human", partial(self._rank, human, scale=scale))
        if plan.wants("rank") and verdicts and len(self.corpus.systems) > 1:
            ways = [partial(self._rank, verdicts)]
            if human and human.kind == verdicts.kind and self._can_correct():
                ways.insert(0, partial(self._rank, verdicts, human=human, scale=scale))
            results |= _attempt("rank", *ways)
        if plan.wants("validate") and human:
            choices = [[verdicts, metrics], [metrics]] if verdicts else [[metrics]]
            tries = (partial(self._validate, human, list(filter(None, each))) for each in choices)
            results |= _attempt("validate", *tries)
        return results

    def write_human(self, path: Path) -> None:
        """Blank labels are kept, so that whoever reads the file again meets the same failures."""
        if self.human:
            reasons = {failure.id: failure.reason for failure in self.human.failures}
            blank = unlabelled_rows(self.human)
            parts = self.human.frame, blank.assign(failure=blank["failure_id"].map(reasons))
            kept = (part.drop(columns=["outcome", "failure_id"], errors="ignore") for part in parts)
            write_table(path, [row for part in kept for row in part.to_dict("records")])

    def _excluded(self, stage: str) -> list[str]:
        return as_names(self.plan.keywords(stage).get("exclude_systems", ()))

    def _keywords(self, stage: str, tables: Sequence[LabelTable]) -> dict[str, Any]:
        """People may have rated a system that is not in the corpus, and the other way round."""
        present = systems_in(*prepare_all(tables, self.corpus, None))
        excluded = [name for name in self._excluded(stage) if name in present]
        given = {"stories": self.corpus, "columns": None, "exclude_systems": excluded}
        return self.plan.keywords(stage) | given

    def _can_correct(self) -> bool:
        ranking = self.plan.keywords("rank")
        return not ranking.get("as_rankings") and ranking.get("resample") != "raters"

    def _rank(self, table: LabelTable, **own: Any) -> RankResult:
        keywords: dict[str, Any] = {
            "total": _needs_total(table),
            **own,
            **self._keywords("rank", [table]),
        }
        if table.kind != "ratings":
            keywords.pop("as_rankings", None)
        return rank(table, **keywords)

    def _validate(self, human: LabelTable, tables: Sequence[LabelTable]) -> Result:
        return validate(human, tables or None, **self._keywords("validate", [human, *tables]))


def describes_labels(name: str, column: str) -> bool:
    """Whether a `--column` can only mean people's labels, as score=Stars and system=A,B do."""
    return name not in STORY_COLUMNS or (name == "system" and "," in column)


def _read_human(sources: Sequence[Any], columns: Mapping[str, str] | None) -> LabelTable | None:
    """One table, which names none of the user's folders: a run is made to be shared."""
    if not sources:
        return None
    bare = cache(partial(without_folders, paths=files_among(sources)))

    def bared(rows: "pd.DataFrame") -> "pd.DataFrame":
        # A file that names no rater stands for one.
        named = [name for name in ("rater", "failure_id") if name in rows]
        return rows.assign(**{name: rows[name].map(bare, na_action="ignore") for name in named})

    (table,) = prepare_all([list(sources)], None, columns)
    return replace(
        table,
        frame=bared(table.frame),
        source=bare(table.source),
        notes=tuple(map(bare, table.notes)),
        failures=tuple(Failure(bare(f.id), f.stage, bare(f.reason)) for f in table.failures),
        unlabelled=bared(unlabelled_rows(table)),
    )


def _needs_total(table: LabelTable) -> bool:
    """The summary needs one board that speaks for all the criteria."""
    criteria = set(table.frame["criterion"].str.casefold())
    return table.kind == "ratings" and len(criteria) > 1 and not criteria & {"overall", "total"}


def _attempt(stage: str, *ways: Callable[[], Result]) -> dict[str, Result]:
    """Keep the first way that works. The first that does not is a failure of the run."""
    results: dict[str, Result] = {}
    for work in ways:
        try:
            return results | {stage: work()}
        except InputError as error:
            failure = Failure("the labels", stage, str(error))
            results.setdefault(f"{stage}_failed", Unfinished(failure))
    return results


class Stages:
    """Making one checks all that can be checked quickly, so that a mistake costs no long wait."""

    def __init__(self, plan: RunOptions, corpus: Corpus) -> None:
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
            context = Context(**spreading, seed=plan.seed, progress=plan.progress)
            results["score"] = self._scorer.run(context)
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
