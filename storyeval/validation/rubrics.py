"""The rubric that asks a judge what people were asked."""

import math
from collections.abc import Iterator, Mapping, Sequence

from storyeval.core import InputError, Note, listed, option
from storyeval.core.formatting import bare_name
from storyeval.core.resources import packaged_toml
from storyeval.formats.toml_files import validated
from storyeval.judges.options import bundled_rubrics
from storyeval.judges.planner import DEFAULT_RUBRIC
from storyeval.judges.rubric import Rubric, RubricLike, load_rubric
from storyeval.labels.scales import Scale
from storyeval.llm import fill


def rubric_for(
    criteria: Sequence[str], scales: Mapping[str, Scale], given: RubricLike | None
) -> Rubric:
    """People's criteria, from the given rubric, a bundled one that has them all, or their names.

    `scales` is empty if people voted.
    """
    if given is None:
        plain = _from_names(criteria, scales)
        wanted = set(map(bare_name, criteria))
        for rubric in map(load_rubric, bundled_rubrics()):
            is_alike = (rubric.kind, rubric.scale) == (plain.kind, plain.scale)
            if is_alike and wanted <= {bare_name(each.name) for each in rubric.criteria}:
                return rubric.only(criteria)
        return plain
    rubric = load_rubric(given)
    if rubric.kind == "editor" or (rubric.kind == "pairwise" and scales):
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


def scale_of(scales: Mapping[str, Scale]) -> tuple[int, int] | str | None:
    """People's scale, as a rubric states it."""
    if len(distinct := set(scales.values())) > 1:
        raise InputError(
            f"People used several scales ({listed(map(str, sorted(distinct)))}), and a rubric has "
            f"one. Choose criteria on one scale with {option('criteria')}."
        )
    for low, high in distinct:
        return "yes-no" if (low, high) == (0, 1) else (math.floor(low), math.ceil(high))
    return None


_FROM_NAMES = "people's criteria"


def _from_names(criteria: Sequence[str], scales: Mapping[str, Scale]) -> Rubric:
    wording = packaged_toml("storyeval.judges", "prompts/labelled.toml")
    scale = scale_of(scales)
    if isinstance(scale, tuple):
        style, instructions = "rating", fill(wording["rating"], low=scale[0], high=scale[1])
    elif scale:
        style, instructions = "yes_no", wording["yes_no"]
    else:
        style, instructions = "pairwise", load_rubric(DEFAULT_RUBRIC).instructions
    question = wording[f"{style}_question"]
    table = {
        "name": _FROM_NAMES,
        "kind": "rating" if scale else "pairwise",
        "scale": scale,
        "instructions": instructions,
        "criteria": [{"name": name, "question": fill(question, name=name)} for name in criteria],
    }
    return validated(Rubric, table, "People's criteria do not make a rubric")
