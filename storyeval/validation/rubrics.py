"""The rubric that asks a judge what people were asked."""

import math
from collections.abc import Iterator, Sequence

from storyeval.core import InputError, Note, listed, option
from storyeval.core.formatting import bare_name
from storyeval.core.resources import packaged_toml
from storyeval.formats.toml_files import validated
from storyeval.judges.options import bundled_rubrics
from storyeval.judges.planner import DEFAULT_RUBRIC
from storyeval.judges.rubric import Rubric, RubricLike, load_rubric
from storyeval.labels.joined import JoinedLabels
from storyeval.llm import fill
from storyeval.validation.human import YES_NO, has_partial_answers

_FROM_NAMES = "by-name"


def rubric_for(joined: JoinedLabels, given: RubricLike | None, categories: Sequence[str]) -> Rubric:
    """People's criteria, from the given rubric, a bundled one that has them all, or their names."""
    criteria = list(joined.people.labels["criterion"].unique())
    if given is None:
        plain = _from_names(criteria, scale_of(joined), categories)
        wanted = set(map(bare_name, criteria))
        for rubric in () if categories else map(load_rubric, bundled_rubrics()):
            is_alike = (rubric.kind, rubric.scale) == (plain.kind, plain.scale)
            if is_alike and wanted <= {bare_name(each.name) for each in rubric.criteria}:
                return rubric.only(criteria)
        return plain
    rubric = load_rubric(given)
    if rubric.kind == "editor" or (rubric.kind == "pairwise" and joined.scales):
        raise InputError(
            f"The rubric {rubric.name!r} gives no scores to set beside people's labels. "
            f"Give another, or leave out {option('rubric')}."
        )
    if len(criteria) == len(rubric.criteria) == 1:
        return rubric
    asked = [each.name for each in rubric.criteria]
    if not (shared := [name for name in criteria if bare_name(name) in map(bare_name, asked)]):
        raise InputError(
            f"The rubric {rubric.name!r} asks about {listed(asked)}, and people labelled "
            f"{listed(criteria)}. Name them alike, or leave out {option('rubric')}."
        )
    return rubric.only(shared)


def rubric_notes(rubric: Rubric) -> Iterator[Note]:
    if rubric.name == _FROM_NAMES:
        yield Note.info(
            "criteria_by_name",
            f"The judge was told only the names of people's criteria. To give it the questions "
            f"that they had, write those in a file for {option('rubric')}.",
        )


def scale_of(joined: JoinedLabels) -> tuple[int, int] | str | None:
    """People's scale, as a rubric states it. None if they voted."""
    criteria = joined.people.labels["criterion"].unique()
    scales = sorted({joined.scales[name] for name in criteria if name in joined.scales})
    if len(scales) > 1:
        raise InputError(
            f"People used several scales ({listed(map(str, scales))}), and a rubric has one. "
            f"Choose criteria on one scale with {option('criteria')}."
        )
    if scales == [YES_NO]:
        return "yes-partially-no" if has_partial_answers(joined.people, joined.scales) else "yes-no"
    return (math.floor(scales[0].low), math.ceil(scales[0].high)) if scales else None


def _from_names(
    criteria: Sequence[str], scale: tuple[int, int] | str | None, categories: Sequence[str]
) -> Rubric:
    wording = packaged_toml("storyeval.judges", "prompts/labelled.toml")
    if isinstance(scale, tuple):
        style, instructions = "rating", fill(wording["rating"], low=scale[0], high=scale[1])
    elif scale:
        style, instructions = "yes_no", wording["yes_no"]
    else:
        style, instructions = "pairwise", load_rubric(DEFAULT_RUBRIC).instructions
    if categories:
        meanings = ", ".join(f"{number} for {name}" for number, name in enumerate(categories, 1))
        instructions += f" {fill(wording['categories'], meanings=meanings)}"
    question = wording[f"{style}_question"]
    table = {
        "name": _FROM_NAMES,
        "kind": "rating" if scale else "pairwise",
        "scale": scale,
        "instructions": instructions,
        "criteria": [{"name": name, "question": fill(question, name=name)} for name in criteria],
    }
    return validated(Rubric, table, "People's criteria do not make a rubric")
