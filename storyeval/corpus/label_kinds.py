"""Which kind of labels a table holds, and which of its columns is which."""

from collections.abc import Mapping
from dataclasses import replace

from storyeval.core import InputError, listed
from storyeval.core.label_table import REQUIRED_COLUMNS, LabelKind
from storyeval.corpus.label_choices import Spread, how_to_say
from storyeval.corpus.label_columns import LABEL, LABEL_COLUMNS
from storyeval.corpus.wide_labels import score_headers, without_summaries
from storyeval.formats.sheet import Sheet, WrongColumnsError


def recognise(sheet: Sheet, chosen: Mapping[str, str]) -> tuple[LabelKind, dict[str, str]]:
    votes, rankings, ratings = (sheet.match(names, chosen) for names in LABEL_COLUMNS.values())
    if _has_sides(votes):
        return "votes", votes
    if {"system", "rank"} <= rankings.keys() and "group" in rankings:
        return "rankings", rankings
    if {"system", "rank"} <= rankings.keys() and "score" not in ratings:
        if rankings.keys() & {"prompt_id", "prompt", "rater"}:
            return "rankings", rankings
        problem = "it has ranks but no group within which they were given"
    elif "story_id" in ratings or "system" in ratings:
        return "ratings", ratings
    else:
        rest = [header for header in sheet.columns if header not in ratings.values()]
        problem = "this is not a table of labels"
        if len(scores := score_headers(sheet, rest)) > 1:
            # With no column left for a text, it cannot be a table of stories either.
            raise (InputError if scores == rest else WrongColumnsError)(
                f"{sheet.name}: no column says which story or system was rated; name one "
                f"'story_id' or 'system'. {listed(map(repr, scores))} hold numbers. "
                f"{how_to_say(['system'], without_summaries(scores))}"
            )
    raise unrecognised(sheet, problem)


def recognise_spread(
    sheet: Sheet, chosen: Mapping[str, str], spread: Spread
) -> tuple[LabelKind, dict[str, str]]:
    """The listed columns hold the labels, even if one has a known name such as `Expert`."""
    rest = replace(
        sheet, columns={h: c for h, c in sheet.columns.items() if h not in spread.headers}
    )
    kind: LabelKind = (
        "votes" if _has_sides(rest.match(LABEL_COLUMNS["votes"], chosen)) else "ratings"
    )
    taken = rest.match(LABEL_COLUMNS[kind], chosen)
    taken.pop(LABEL[kind], None)
    rivals = [spread.role, *(["left", "left_id", "left_text"] if spread.role == "system" else [])]
    if rival := next(filter(None, map(taken.get, rivals)), None):
        raise InputError(
            f"{sheet.name}: {rival!r} already says each row's {spread.role}. "
            f"Rename that column, or leave out --column {spread.role}."
        )
    if spread.role == "system":
        # A row holds several stories, so its id is a prompt's and its length is no story's.
        taken.pop("words", None)
        if (row_id := taken.pop("story_id", None)) and taken.keys().isdisjoint(
            ("prompt", "prompt_id")
        ):
            taken["prompt_id"] = row_id
    elif kind == "ratings" and taken.keys().isdisjoint(("story_id", "system")):
        raise unrecognised(sheet, "no column says which story was rated")
    return kind, taken


def _has_sides(votes: Mapping[str, str]) -> bool:
    return any({f"left{part}", f"right{part}"} <= votes.keys() for part in ("", "_id", "_text"))


def unrecognised(sheet: Sheet, problem: str) -> InputError:
    shapes = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in REQUIRED_COLUMNS.items())
    return WrongColumnsError(
        f"{sheet.name}: {problem}; its columns are {sheet.headers()}. "
        f"Name them as one of these ({shapes}), or use --column NAME=COLUMN."
    )
