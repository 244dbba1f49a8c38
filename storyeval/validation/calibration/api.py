"""`calibrate`: combine judges and metrics into one predictor of people's scores."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from storyeval.core import Context, InputError, LabelTable, Note, Signature, files
from storyeval.core.version import __version__
from storyeval.corpus.sources import Source
from storyeval.labels.joined import join_labels
from storyeval.labels.prepare import Labels, as_sources, load_label_tables
from storyeval.labels.scales import parse_scale
from storyeval.labels.select import resolve_names, without_systems
from storyeval.labels.signatures import check_signatures
from storyeval.stats.predictor import MAX_FOLDS
from storyeval.stats.resampling import Resampling
from storyeval.validation.calibration.file import Calibration, read_calibration
from storyeval.validation.calibration.fit import MIN_EXAMPLES, evaluate_fits, fit_criterion
from storyeval.validation.calibration.predict import rate_stories
from storyeval.validation.calibration.result import CalibrateResult
from storyeval.validation.human import ratings_by_criterion
from storyeval.validation.options import CalibrateOptions


def fit_calibration(
    human: Labels,
    judge: Labels,
    options: CalibrateOptions,
    context: Context,
    *,
    stories: Source | None = None,
) -> CalibrateResult:
    """Fit a predictor of `human` from the ratings in `judge`.

    Its agreement with people is measured on prompts that each fit did not see.
    """
    name, seed = options.name or "calibrated", context.seed
    out, predictions = options.out, options.predictions
    _check_outputs([human, judge, stories], predictor=out, table=predictions)
    sources = [human, *as_sources(judge)]
    people, *tables = load_label_tables(sources, stories, options.columns, people=0)
    if predictions and people.kind != "ratings":
        raise InputError(
            f"{people.source} holds {people.kind}, so the fit predicts winners and not ratings. "
            "Leave out --predictions; --apply gives ratings."
        )
    joined = join_labels(
        people,
        _require_ratings(tables),
        stage="calibrate",
        scale=parse_scale(options.scale),
        criteria=options.criteria,
        exclude_systems=options.exclude_systems,
    )
    if name in ("length", *(each.name for each in joined.judges)):
        raise InputError(f"An input or baseline is named {name!r} already. Give another --name.")
    resampling = Resampling("prompts", options.resamples, seed)
    humans = ratings_by_criterion(joined.people, joined.scales, resampling)
    notes, fits = [*joined.notes, *joined.join_notes], []
    for done, ratings in enumerate(humans, start=1):
        if fit := fit_criterion(ratings, joined.judges, seed):
            fits.append(fit)
        else:
            text = f"Not fitted: {ratings.criterion} has under {MIN_EXAMPLES} labelled items."
            notes.append(Note.info("not_fitted", text))
        context.progress("calibrate", done, len(humans))
    if not fits:
        raise InputError(
            f"{people.source}: a predictor needs {MIN_EXAMPLES} items that both people and "
            "the judges labelled. Label more."
        )
    if not humans[0].by_prompt:
        text = "with so few prompts the folds split items, and say nothing of other prompts."
        notes.append(Note.warning("folds_by_item", text))
    signature = Signature.of(
        "calibrate",
        1,
        storyeval=__version__,
        model="ridge",
        folds=MAX_FOLDS,
        by="prompt" if humans[0].by_prompt else "item",
        without=",".join(options.exclude_systems) or None,
        seed=seed,
    )
    calibration = Calibration(
        name=name, signature=str(signature), criteria=tuple(fit.formula for fit in fits)
    )
    result = evaluate_fits(calibration, fits, joined, notes)
    if out:
        files.write_json(out, calibration.model_dump(mode="json"))
    if predictions:
        files.write_table(predictions, result.ratings)
    return result


def apply_calibration(
    path: Path, judge: Labels, options: CalibrateOptions, *, stories: Source | None = None
) -> CalibrateResult:
    """Rate the stories in `judge` with the predictor saved at `path`."""
    _check_outputs([path, judge, stories], table=options.out)
    saved = read_calibration(path)
    fitted = [each.criterion for each in saved.criteria]
    wanted = resolve_names(fitted, options.criteria, "criterion")
    formulas = tuple(each for each in saved.criteria if each.criterion in wanted or not wanted)
    tables = _require_ratings(load_label_tables(as_sources(judge), stories, options.columns))
    result = rate_stories(
        saved.model_copy(update={"criteria": formulas, "name": options.name or saved.name}),
        without_systems(tables, options.exclude_systems),
        fitted,
        parse_scale(options.scale),
    )
    if options.out and result.ratings:
        files.write_table(options.out, result.ratings)
    return result


def _check_outputs(
    sources: Sequence[Any], *, predictor: Path | None = None, table: Path | None = None
) -> None:
    read = [
        Path(p) for each in sources for p in as_sources(each) if isinstance(p, str | os.PathLike)
    ]
    if predictor and table and predictor.resolve() == table.resolve():
        raise InputError(f"--out and --predictions are both {table}. Give each its own file.")
    for path, check in ((predictor, files.check_writable), (table, files.check_table_path)):
        if path:
            files.refuse_overwrite(path, read)
            check(path)


def _require_ratings(tables: list[LabelTable]) -> list[LabelTable]:
    if not tables:
        raise InputError("A predictor needs inputs. Give --judge, a table of judges or metrics.")
    for table in tables:
        if table.kind != "ratings":
            raise InputError(
                f"{table.source} holds {table.kind}, and a predictor's inputs are scores of "
                "single stories. Give tables from `score` or `judge --rubric`."
            )
        check_signatures(table, [])
    return tables
