"""The stages of a run: which apply, in what order, and what each hands to the next."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from storyeval.continuity.api import check_corpus
from storyeval.continuity.drafts import read_earlier_check
from storyeval.core import Context, Failure, InputError, LabelTable, listed, option
from storyeval.core.files import without_folders
from storyeval.core.formatting import bare_name, duration
from storyeval.core.label_table import DEFAULT_CRITERION
from storyeval.core.options import renaming_options
from storyeval.core.records import Result
from storyeval.corpus.api import load
from storyeval.corpus.collection import Corpus
from storyeval.judges.api import judge_corpus
from storyeval.judges.planner import resolve_rubric
from storyeval.judges.rubric import Rubric, load_rubric
from storyeval.labels.direction import mark_lower, names_in
from storyeval.labels.prepare import as_sources, load_label_tables
from storyeval.labels.scales import parse_scale
from storyeval.labels.select import (
    as_names,
    check_names,
    resolve_names,
    systems_in,
    unlabelled_rows,
)
from storyeval.llm import Session
from storyeval.metrics import timing
from storyeval.metrics.api import load_models, metrics_for, score_corpus
from storyeval.pipeline.learnt_judge import judge_with
from storyeval.pipeline.options import RunOptions, files_among, naming_check_options
from storyeval.ranking.api import rank_systems
from storyeval.reports.run import FailedStage
from storyeval.validation.api import validate_judges
from storyeval.validation.calibration.file import read_text_judge

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Results = dict[str, Result]

_CHECKED_WORDS_PER_SECOND = 4_000


class Stages:
    """Making one checks all that can be checked quickly, so that a mistake costs no long wait."""

    def __init__(self, corpus: Corpus, options: RunOptions, context: Context) -> None:
        self.corpus, self.options, self._context = corpus, options, context
        parse_scale(options.validate.scale)
        self.human = _read_human(as_sources(options.human), options.validate.columns)
        known = {*corpus.systems, *(systems_in(self.human) if self.human else ())}
        for excluded in (options.rank.exclude_systems, options.validate.exclude_systems):
            check_names(as_names(excluded), known, "system")
        self._metrics = metrics_for(corpus, options.score) if options.runs("score") else []
        self._judging, self._lower = options.judge, options.lower_is_better
        people = list(self.human.frame["criterion"].unique()) if self.human else []
        criteria = [*people, *(metric.name for metric in self._metrics)]
        path = options.learnt_judge
        self._learnt = read_text_judge(path) if path and options.runs("judge") else None
        if self._learnt:
            criteria += [each.criterion for each in self._learnt.criteria]
            self._lower += self._learnt.lower_criteria
        elif options.runs("judge"):
            rubric = resolve_rubric(options.judge)
            criteria += [each.name for each in rubric.criteria]
            self._lower += rubric.lower_criteria
            if options.lower_is_better and rubric.kind == "rating" and options.judge.rubric:
                whole = load_rubric(options.judge.rubric).with_lower(options.lower_is_better)
                self._judging = replace(options.judge, rubric=whole)
            if options.runs("validate") and options.judge.pairs is None:
                _warn_of_unshared_criteria(rubric, people)
        resolve_names(set(criteria), options.lower_is_better, "criterion or metric")
        self.human = self._directed(self.human)

    def _directed(self, table: LabelTable | None) -> LabelTable | None:
        return table and mark_lower([table], names_in(table, self._lower))[0]

    def run(self, session: Session, *, replays: bool = False) -> Results:
        """Model calls go first: they are the likeliest to be refused, and none is ever lost."""
        corpus, options, context = self.corpus, self.options, self._context
        log.info(self._forecast(replays=replays))
        if not (session.dry_run or context.scheduler):
            load_models(self._metrics)
        if options.runs("check") and options.check.model:
            # So that a key which must not go to a shared address is refused before any call.
            session.model(options.check.model)
        results: Results = {}
        verdicts = scores = None
        if options.panel and options.runs("judge") and not self._learnt:
            with renaming_options(model="judge"):
                judged = judge_corpus(
                    corpus, options.panel, self._judging, context, session=session
                )
            results["judge"], verdicts = judged, next(iter(judged.tables), None)
        if options.runs("check") and (options.check.model or not session.dry_run):
            since = options.since
            earlier = None if since is None else read_earlier_check(since) or load(since)
            with naming_check_options():
                checked = check_corpus(corpus, options.check, context, session.stage(), earlier)
            results["check"] = checked
        if session.dry_run:
            return results
        is_fair = True
        if self._learnt:
            results["judge"] = judged = judge_with(self._learnt, corpus, context)
            is_fair = all(note.code != "rated_training_stories" for note in judged.notes)
            verdicts = next(iter(judged.tables), None)
        if options.runs("score"):
            results["score"] = scored = score_corpus(corpus, options.score, context)
            scores = next(iter(scored.tables), None) if options.runs("validate") else None
        return results | self._run_on_labels(
            self._directed(verdicts), self._directed(scores), is_fair
        )

    def _run_on_labels(
        self, verdicts: LabelTable | None, scores: LabelTable | None, is_fair: bool
    ) -> Results:
        """Unless `is_fair`, the judge learnt from these stories, and is not set against people."""
        options, human = self.options, self.human
        results: Results = {}
        scale = options.validate.scale if human and human.kind == "ratings" else None
        if options.runs("rank") and human:
            results |= _first_success("rank_human", [partial(self._rank, human, scale)])
        if options.runs("rank") and verdicts and len(self.corpus.systems) > 1:
            attempts = [partial(self._rank, verdicts)]
            if human and is_fair and human.kind == verdicts.kind and options.rank.allows_correction:
                attempts.insert(0, partial(self._rank, verdicts, scale, human))
            with renaming_options(raters="judge"):
                results |= _first_success("rank", attempts)
        if options.runs("validate") and human:
            choices = [[verdicts, scores], [scores]] if verdicts and is_fair else [[scores]]
            tries = (partial(self._validate, human, list(filter(None, each))) for each in choices)
            results |= _first_success("validate", tries)
        return results

    def _rank(
        self,
        table: LabelTable,
        scale: str | tuple[float, float] | None = None,
        human: LabelTable | None = None,
    ) -> Result:
        given = self.options.rank
        options = replace(
            given,
            columns=None,
            exclude_systems=self._present(given.exclude_systems, [table]),
            scale=given.scale or scale,
            total=given.total or (self.options.auto_total and _needs_total(table)),
            as_rankings=given.as_rankings and table.kind == "ratings",
        )
        return rank_systems(table, options, self._context, human=human, stories=self.corpus)

    def _validate(self, human: LabelTable, tables: Sequence[LabelTable]) -> Result:
        excluded = self._present(self.options.validate.exclude_systems, [human, *tables])
        options = replace(self.options.validate, columns=None, exclude_systems=excluded)
        return validate_judges(human, tables or None, options, self._context, stories=self.corpus)

    def _present(self, systems: Sequence[str], tables: Sequence[LabelTable]) -> list[str]:
        """People may have rated a system that is not in the corpus, and the other way round."""
        present = systems_in(*load_label_tables(tables, self.corpus, None))
        return [name for name in as_names(systems) if name in present]

    def _forecast(self, *, replays: bool) -> str:
        """How long the run should take, and what would make it quicker."""
        options, processes = self.options, min(self._context.jobs, len(self.corpus))
        words = timing.estimate_words(story.text for story in self.corpus) / processes
        checking = words / _CHECKED_WORDS_PER_SECOND if options.runs("check") else 0
        scoring = words / timing.SCORED_WORDS_PER_SECOND if self._metrics else 0
        embedding = timing.bertscore_seconds(self.corpus, self._metrics)
        quicker, besides = [], ""
        if checking > timing.MIN_SECONDS_FOR_ADVICE:
            quicker += [option("skip", ["check"]), f"more {option('jobs')}"]
        if embedding > timing.MIN_SECONDS_FOR_ADVICE:
            smaller = f"a smaller {option('bertscore_model')}"
            quicker += ["a GPU", smaller, option("metrics", ["-bertscore"])]
        if self._learnt:
            besides = ", besides the time that the judge's encoder takes"
        asks_judge = options.runs("judge") and not self._learnt
        if not replays and (asks_judge or (options.runs("check") and options.check.model)):
            quicker += [f"more {option('concurrency')}"]
            besides = f", besides the model calls, which {option('dry_run', True)} counts"
        advice = f" What makes it quicker: {', '.join(quicker)}." if quicker else ""
        return f"This should take {duration(checking + scoring + embedding)}{besides}.{advice}"


def _read_human(sources: Sequence[Any], columns: Mapping[str, str] | None) -> LabelTable | None:
    """One table, which names none of the user's folders: a run is made to be shared."""
    if not sources:
        return None
    shorten = cache(partial(without_folders, paths=files_among(sources)))

    def shorten_paths(rows: "pd.DataFrame") -> "pd.DataFrame":
        # A file that names no rater stands for one.
        named = [name for name in ("rater", "failure_id") if name in rows]
        return rows.assign(**{name: rows[name].map(shorten, na_action="ignore") for name in named})

    (table,) = load_label_tables([list(sources)], None, columns)
    return replace(
        table,
        frame=shorten_paths(table.frame),
        source=shorten(table.source),
        notes=tuple(note.with_text(shorten(note)) for note in table.notes),
        failures=tuple(Failure(shorten(f.id), f.stage, shorten(f.reason)) for f in table.failures),
        unlabelled=shorten_paths(unlabelled_rows(table)),
    )


def _warn_of_unshared_criteria(rubric: Rubric, people: Sequence[str]) -> None:
    """Before the judging is paid for. A lone criterion may stand for people's, as in `validate`."""
    asked = [each.name for each in rubric.criteria]
    is_general = len(asked) == 1 and (len(people) == 1 or asked == [DEFAULT_CRITERION])
    if not (is_general or {*map(bare_name, asked)} & {*map(bare_name, people)}):
        log.warning(
            f"Warning: the judge will be asked about {listed(asked)}, and people about "
            f"{listed(people)}, so it cannot be validated. To ask it the same, stop now and give "
            f"{option('rubric')} a file with people's criteria."
        )


def _needs_total(table: LabelTable) -> bool:
    """The summary needs one board that speaks for all the criteria."""
    criteria = set(table.frame["criterion"].str.casefold())
    return table.kind == "ratings" and len(criteria) > 1 and not criteria & {"overall", "total"}


def _first_success(stage: str, attempts: Iterable[Callable[[], Result]]) -> Results:
    """The result of the first attempt that works. The first that does not is kept as a failure."""
    results: Results = {}
    for attempt in attempts:
        try:
            return results | {stage: attempt()}
        except InputError as error:
            failure = Failure("the labels", stage, str(error))
            results.setdefault(f"{stage}_failed", FailedStage(failures=(failure,)))
    return results
