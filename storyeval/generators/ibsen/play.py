"""A play's actors, acts and lines."""

import math
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from storyeval.core import counted, listed
from storyeval.generators.desk import Desk, room_for
from storyeval.generators.system import Answer, Options, Text, given_setup
from storyeval.generators.wording import NOTHING, as_list, worded
from storyeval.llm import fenced

NARRATION = "Narration"

_WORDS_PER_GOAL = 250
_GOALS_PER_ACT = 3
_WORDS_TO_STATE_A_GOAL = 60


class IbsenOptions(Options):
    goals: PositiveInt | None = None
    output: Literal["prose", "script"] = "prose"
    instructions: bool = True
    memory: bool = True
    monologue: bool = True


class Line(Answer):
    role: Text
    content: Text

    def __str__(self) -> str:
        return f"{self.role}: {self.content}"


class Profile(Answer):
    name: Text
    description: Text
    relations: dict[str, str] = Field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name}: {self.description}"


class Act(Answer):
    place: Text
    background: str = ""
    cast: list[Text] = Field(min_length=1)
    goals: list[Text] = Field(min_length=1)

    @property
    def shown(self) -> str:
        return fenced("act", f"{self.place}\n{self.background}")


class Play(Answer):
    actors: list[Profile] = Field(min_length=1)
    acts: list[Act] = Field(min_length=1)

    @model_validator(mode="after")
    def _casts_its_own_actors(self) -> Self:
        names = {actor.name for actor in self.actors}
        if len(names - {NARRATION}) < len(self.actors):
            raise ValueError(f"each actor needs a name of their own, other than {NARRATION}")
        if strangers := sorted({name for act in self.acts for name in act.cast} - names):
            raise ValueError(f"{listed(strangers)} must be among the actors, by the same name")
        return self

    def cast_of(self, act: Act) -> str:
        return fenced("cast", as_list(str(each) for each in self.actors if each.name in act.cast))


def goal_count(words: int, options: IbsenOptions) -> int:
    return options.goals or max(1, round(words / _WORDS_PER_GOAL))


def prepare(desk: Desk, options: IbsenOptions) -> Play:
    if given := given_setup(desk, "ibsen", Play):
        return given
    goals = goal_count(desk.words, options)
    acts = counted(math.ceil(goals / _GOALS_PER_ACT), "act")
    prompt = worded("ibsen.setup", task=desk.task, acts=acts, goals=counted(goals, "goal"))
    return desk.ask_json("designer", prompt, Play, **room_for(400 + goals * _WORDS_TO_STATE_A_GOAL))


def as_script(lines: Iterable[Line]) -> str:
    return "\n".join(map(str, lines))


def shown(lines: Iterable[Line]) -> str:
    return fenced("lines", as_script(lines) or NOTHING)
