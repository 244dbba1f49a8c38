"""`storyeval validate`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyeval.cli import console, labels
from storyeval.cli.options import Common, column_option, common_options
from storyeval.core import listed
from storyeval.core.wording import RELIABILITY_NAMES, clipped

if TYPE_CHECKING:
    from storyeval.pipeline.agreement.result import Agreement, Reliability, ValidateResult, Verdict

_MOST_JUDGES = 12
_MOST_IN_FULL = 6
_MOST_LINES = 5
_LONGEST_REASON = 240
_BASELINES = ("length", "one rater")
_COLUMNS = {
    ("pooled", "accuracy"): "accuracy",
    ("pooled", "balanced_accuracy"): "balanced",
    ("pooled", "kappa"): "kappa",
    ("pooled", "kendall"): "tau",
    ("within_prompt", "kendall"): "in prompt",
    ("system", "kendall"): "by system",
}


@click.command()
@labels.human_option("People's labels.", required=True)
@labels.judge_option
@labels.stories_option
@labels.criterion_option
@labels.exclude_option
@labels.scale_option
@labels.own_system_option
@labels.epsilon_option
@labels.resamples_option
@column_option
@common_options
def command(human: list[Path], judge: tuple[Path, ...], common: Common, **options: Any) -> int:
    """Measure how far judges and metrics agree with people."""
    from storyeval.pipeline.validating import validate

    with console.progress_bars() as progress:
        result = validate(human, judge, seed=common.seed, progress=progress, **options)
    if not judge:
        console.note("To test a judge, make its table with 'storyeval judge', then add --judge.")
    return console.finish(result, lambda: show(result), as_json=common.as_json)


def show(result: "ValidateResult") -> None:
    console.paragraph(result.summary, bold=True)
    shown = _show_agreement(result)
    _show_reliability(result)
    verdicts = [each for name in shown for each in result.verdicts if each.judge == name]
    _section("Verdicts", _verdict_lines(verdicts))
    judges = [each.judge for each in verdicts if not each.metric]
    _section("Biases", _bias_lines(result, list(dict.fromkeys(judges))))
    _section("Worst disagreements", _disagreement_lines(result, judges[:1]))
    _section("Notes", result.notes)


def _section(title: str, lines: Iterable[str]) -> None:
    for index, line in enumerate(lines):
        if index == 0:
            console.say()
            console.say(title, bold=True)
        console.paragraph(line, bullet="- ")


def _show_agreement(result: "ValidateResult") -> list[str]:
    """The best judges, then metrics, then the baselines. Returns the judges shown."""
    rows: list[Any] = [row for row in result.across_criteria if hasattr(row, "judge")]
    title = "Agreement with people, over all criteria" if rows else "Agreement with people"
    cells: dict[str, dict[str, Agreement]] = {}
    # A figure pooled over criteria comes after its mean, and so takes its place.
    for row in rows or [*result.results, *result.baselines]:
        if (row.level, row.method) in _COLUMNS and row.value is not None:
            cells.setdefault(row.judge, {})[_COLUMNS[row.level, row.method]] = row
    metrics = {each.judge for each in result.verdicts if each.metric}
    judges = list(dict.fromkeys(each.judge for each in result.verdicts))
    used = [name for name in _COLUMNS.values() if any(name in row for row in cells.values())]
    if not used:
        return judges[:_MOST_JUDGES]
    lead = (
        "balanced"
        if "balanced" in used and "tau" in used and not metrics
        else "tau"
        if "tau" in used
        else used[0]
    )

    def merit(name: str) -> float:
        value = cells[name][lead].value or 0 if lead in cells.get(name, {}) else 0
        return abs(value) if name in metrics else value

    best = sorted(judges, key=lambda name: (name in metrics, -merit(name)))[:_MOST_JUDGES]
    columns = [lead, *(name for name in used if name != lead)]
    lines = []
    for name in (*best, *(name for name in _BASELINES if name in cells and name not in best)):
        own = cells.get(name, {})
        values = [
            console.number(own[column].value if column in own else None) for column in columns
        ]
        limits = console.span(own[lead].low, own[lead].high) if lead in own else "–"
        lines.append([name if name in best else f"({name})", values[0], limits, *values[1:]])
    console.say()
    key = "tau is Kendall's; " if "tau" in used or "by system" in used else ""
    console.paragraph(f"{title} ({key}intervals resample {result.units:,} {result.resampled})")
    console.table(["judge", lead, "95% interval", *columns[1:]], lines)
    if len(judges) > len(best):
        console.say(f"and {len(judges) - len(best)} more, which --json has, each by criterion.")
    return best


def _show_reliability(result: "ValidateResult") -> None:
    cells: dict[str, dict[str, Reliability]] = {}
    for row in result.reliability:
        cells.setdefault(row.criterion, {})[row.method] = row
    overall: list[Any] = [row for row in result.across_criteria if not hasattr(row, "judge")]
    for row in overall:
        cells.setdefault(f"({row.criterion})", {})[row.method] = row
    if not cells:
        return
    methods = [
        method for method in RELIABILITY_NAMES if any(method in own for own in cells.values())
    ]
    lines = []
    for criterion, own in cells.items():
        values = [
            console.number(own[method].value if method in own else None) for method in methods
        ]
        alpha = own["krippendorff_alpha"]
        lines.append([criterion, values[0], console.span(alpha.low, alpha.high), *values[1:]])
    names = [RELIABILITY_NAMES[method] for method in methods]
    console.say()
    console.table(["people with each other", names[0], "95% interval", *names[1:]], lines)


def _verdict_lines(verdicts: Sequence["Verdict"]) -> Iterable[str]:
    if len(verdicts) <= _MOST_IN_FULL:
        yield from (each.text for each in verdicts)
        return
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(each.judge for each in verdicts):
        own = [each for each in verdicts if each.judge == name]
        parts = []
        for headline, count in Counter(each.headline for each in own).most_common():
            named = listed(each.criterion for each in own if each.headline == headline)
            many = "every criterion" if count == len(own) else f"{count} criteria"
            parts.append(f"{headline} on {named if count <= 3 else many}")
        alike.setdefault("; ".join(parts), []).append(name)
    for said, names in alike.items():
        yield f"{'Each of ' if len(names) > 1 else ''}{listed(names, _MOST_JUDGES)} {said}."
    yield "For the reasons, give --criterion NAME or --json."


def _bias_lines(result: "ValidateResult", judges: Sequence[str]) -> Iterable[str]:
    """Each judge's clearest case of each bias."""
    is_single = len({each.criterion for each in result.verdicts}) == 1
    for name in judges[:_MOST_LINES]:
        clear = [each for each in result.biases if each.judge == name and each.clear]
        for bias in dict.fromkeys(each.bias for each in clear):
            worst = max(
                (each for each in clear if each.bias == bias), key=lambda b: abs(b.excess or 0)
            )
            yield worst.text if is_single else f"On {worst.criterion}, {worst.text}"


def _disagreement_lines(result: "ValidateResult", judges: Sequence[str]) -> Iterable[str]:
    rows = [each for each in result.disagreements if each.judge in judges]
    for each in sorted(rows, key=lambda row: -abs(row.human - row.judge_value))[:_MOST_LINES]:
        said = f"people {each.human:.3g}, {each.judge} {each.judge_value:.3g}"
        if each.of_pair:
            chose = {0.0: "chose the second", 1.0: "chose the first"}.get(
                each.judge_value, "saw a tie"
            )
            said = f"people gave the first {each.human:.0%} of their votes, {each.judge} {chose}"
        reason = clipped(each.reason or "", _LONGEST_REASON)
        yield f"{each.item} ({each.criterion}): {said}.{f' “{reason}”' if reason else ''}"
