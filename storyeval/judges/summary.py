"""A first look at a judge's rows. Rankings, with their intervals, are for `rank` to make."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from storyeval.core import counted
from storyeval.core.formatting import percent
from storyeval.judges.pairwise import outcomes_of
from storyeval.judges.rows import Row, Rows
from storyeval.judges.rubric import Rubric


def system_means(rubric: Rubric, rows: Rows, blank: Rows) -> list[Row]:
    """For each system and criterion, the mean score or the share of wins, beside its failures."""
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    failed: Counter[tuple[str, str]] = Counter()
    if rubric.kind == "pairwise":
        for outcome in outcomes_of(rows.votes):
            vote = outcome.vote
            scores[vote["left"], vote["criterion"]].append(outcome.share)
            scores[vote["right"], vote["criterion"]].append(1 - outcome.share)
        failed.update((vote["left"], vote["criterion"]) for vote in blank.votes)
    else:
        for row in [*rows.ratings, *composites(rubric, rows.ratings)]:
            scores[row["system"], row["criterion"]].append(row.get("per_10k_words", row["score"]))
        lost = [*blank.ratings, *composites(rubric, blank.ratings)]
        failed.update((row["system"], row["criterion"]) for row in lost)
    return [
        {
            "system": system,
            "criterion": criterion,
            "mean": fmean(given) if (given := scores[system, criterion]) else None,
            "n": len(given),
            "failed": failed[system, criterion],
        }
        for system, criterion in dict.fromkeys([*scores, *failed])
    ]


def composites(rubric: Rubric, ratings: Sequence[Row]) -> Iterator[Row]:
    """The rubric's averages and total, for each story that has all their criteria."""
    sheets: dict[tuple[str, str, int], dict[str, Row]] = defaultdict(dict)
    for row in ratings:
        sheets[row["story_id"], row["rater"], row["repeat"]][row["criterion"]] = row
    everything = tuple(criterion.name for criterion in rubric.criteria)
    groups = rubric.averages | ({rubric.total: everything} if rubric.total else {})
    shared = ("story_id", "system", "prompt_id", "rater", "repeat", "words", "kind")
    for sheet in sheets.values():
        for name, criteria in groups.items():
            if criteria and set(criteria) <= sheet.keys():
                scores = [sheet[each]["score"] for each in criteria]
                score = None if None in scores else (sum if name == rubric.total else fmean)(scores)
                row = {key: sheet[criteria[0]][key] for key in shared}
                yield row | {"criterion": name, "score": score}


def order_effects(votes: Sequence[Row]) -> list[Row]:
    """For each judge and criterion, how often swapping the stories changed the verdict."""
    pairs: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for outcome in outcomes_of(votes):
        pairs[outcome.vote["rater"], outcome.vote["criterion"]].append(outcome.disagreed)
    sides = Counter((vote["rater"], vote["criterion"], vote["winner"]) for vote in votes)
    return [
        {
            "rater": rater,
            "criterion": criterion,
            "pairs": len(disagreed),
            "disagreements": sum(disagreed),
            "chose_first": sides[rater, criterion, "left"],
            "chose_second": sides[rater, criterion, "right"],
        }
        for (rater, criterion), disagreed in pairs.items()
    ]


def notes_on(rubric: Rubric, rows: Rows, *, weighted: bool) -> Iterator[str]:
    effects = order_effects(rows.votes) if rubric.kind == "pairwise" else []
    if effects:
        changed, pairs = (sum(each[key] for each in effects) for key in ("disagreements", "pairs"))
        yield (
            f"Swapping the stories changed {changed:,} of {counted(pairs, 'verdict')} "
            f"({percent(changed / pairs)}). Those count as ties."
        )
        if changed > pairs / 2:
            yield (
                "Warning: most verdicts changed with the order of the stories, so systems that "
                "look level may differ. Try the judge with 'storyeval selftest'."
            )
    stated = sum(row.get("method") == "stated" for row in rows.ratings)
    if weighted and stated:
        yield (
            f"{stated:,} of {counted(len(rows.ratings), 'score')} are as stated, not weighted, "
            "since the server gave no probabilities for them. The method column says which."
        )
    if invented := sum(row.get("quotes_not_found", 0) for row in rows.ratings):
        yield f"Dropped {counted(invented, 'quote')} that the stories do not hold."
    if rubric.kind == "editor":
        yield (
            "Means are criticisms per 10,000 words read. A row's score is that rate negated, "
            "so that higher is better."
        )
    if set(rubric.levels) - {"story"}:
        yield "Chapters and sentences are samples of up to five a story; see read_share."
