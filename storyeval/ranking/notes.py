"""What a board says, in plain words."""

from collections.abc import Iterator, Sequence

from storyeval.core import counted, listed
from storyeval.ranking.result import Board, Pair
from storyeval.stats.estimate import Estimate
from storyeval.stats.resampling import ALPHA, MIN_UNITS

_CLOSE_CALLS_NAMED = 3
_UNEVEN_FAILURES = 0.2


def summary(board: Board) -> str:
    top = board.systems[0].system
    if len(board.systems) == 1:
        return f"{top} is the only system here, so there is nothing to rank it against."
    level = [standing.system for standing in board.systems if standing.rank == 1]
    leads = "has the highest value" if board.metric else "ranks first"
    own = [pair for pair in board.pairs if pair.better == top]
    if len(level) > 1:
        return f"{listed(level)} are level at the top."
    if all(pair.distinct is None for pair in own):
        return f"{top} {leads}, but with no interval the order may be chance."
    close = [pair.worse for pair in own if not pair.distinct]
    if not close:
        rivals = own[0].worse if len(own) == 1 else "every other system"
        return f"{top} {leads}, and is clearly ahead of {rivals}."
    # Rank ranges are uncorrected, and would otherwise seem to contradict this.
    by_correction = any(not pair.distinct and (pair.p or 1) < ALPHA for pair in own)
    tests = f", allowing for {len(board.pairs):,} tests" if by_correction else ""
    return f"{top} {leads}, but cannot be told apart from {listed(close, 3)}{tests}."


def close_calls(board: Board) -> Iterator[str]:
    """Which neighbours cannot be told apart, and what it would take."""
    close = [pair for pair in board.neighbours if pair.distinct is False]
    for pair in close[:_CLOSE_CALLS_NAMED]:
        yield f"{pair.better} and {pair.worse} cannot be told apart; {_remedy(pair, board)}."
    if len(close) > _CLOSE_CALLS_NAMED:
        distinct = sum(bool(pair.distinct) for pair in board.pairs)
        yield (
            f"Nor can {counted(len(close) - _CLOSE_CALLS_NAMED, 'more pair')} of neighbours. "
            f"Of all {len(board.pairs):,} pairs of systems, {distinct:,} can."
        )


def _remedy(pair: Pair, board: Board) -> str:
    if pair.more_prompts is None:
        return f"nothing suggests that more {board.resampled} would part them"
    more = counted(pair.more_prompts, f"more {board.resampled[:-1]}")
    return f"a gap this size would take about {more}"


def cautions(board: Board, fit: Estimate) -> Iterator[str]:
    def flagged(flag: str) -> list[str]:
        return [standing.system for standing in board.systems if flag in standing.flags]

    for flag in ("unbeaten", "winless"):
        if names := flagged(flag):
            yield f"{listed(names)} {'is' if len(names) == 1 else 'are'} {flag}."
    if names := flagged("unbounded"):
        yield (
            f"Some results went only one way, so the labels set no limit to the strength of "
            f"{listed(names)}. A prior ({fit.prior:g} × the sum of squared strengths) keeps "
            "the numbers finite: trust their order, not the size of the gaps."
        )
    if board.control is None:
        yield from _uneven_failures(board)
    if board.units < MIN_UNITS:
        hint = " To speak of these prompts alone, use --resample raters or --resample items."
        yield (
            f"Too few {board.resampled} for intervals or tests: {board.units}, "
            f"where they need {MIN_UNITS}.{hint if board.resampled == 'prompts' else ''}"
        )
        return
    if names := flagged("few_prompts"):
        yield f"Too few {board.resampled} for an interval (under {MIN_UNITS}): {listed(names)}."
    absent = [
        f"{standing.system} ({standing.missing_resamples:,})"
        for standing in board.systems
        if standing.missing_resamples
    ]
    if absent:
        yield (
            f"Some of the {fit.draws.shape[1]:,} resamples lack a system or any link to it, and "
            f"are left out of its interval: {listed(absent)}."
        )


def _uneven_failures(board: Board) -> Iterator[str]:
    lost = {each.system: each.failures / (each.failures + each.n) for each in board.systems}
    least = min(lost.values())
    if most := [f"{name} ({p:.0%})" for name, p in lost.items() if p - least >= _UNEVEN_FAILURES]:
        yield (
            f"Warning: far more labels failed for {listed(most)} than for others. If the stories "
            "that failed are unlike the rest, the board is tilted, and no interval shows it."
        )


def notes_on(boards: Sequence[Board], *, corrected: bool) -> Iterator[str]:
    done = {board.criterion for board in boards if board.control == "human"}
    raw = [b.criterion for b in boards if b.control is None and not b.metric]
    if corrected and (rest := [name for name in dict.fromkeys(raw) if name not in done]):
        yield f"Not corrected, since people's labels do not cover it: {listed(rest)}."
    if any(board.metric for board in boards):
        yield "A metric's board says which system has more of it, not which writes better."
    split: dict[str, list[str]] = {}
    for board in boards:
        if board.group is not None and board.control is None:
            names = listed(standing.system for standing in board.systems)
            split.setdefault(board.criterion, []).append(f"group {board.group} is {names}")
    for criterion, groups in split.items():
        yield (
            f"Warning: on {criterion} the systems fall into {len(groups)} disconnected groups, "
            f"which cannot be ranked against each other: {'; '.join(groups[:8])}"
            f"{'; and so on' if len(groups) > 8 else ''}. Label some pairs across them."
        )
