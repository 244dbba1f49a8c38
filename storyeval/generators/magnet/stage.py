"""The cast, the goal and the story so far, as each agent is shown them."""

from typing import Any, Self

from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from storyeval.core.files import to_json
from storyeval.generators.desk import Desk
from storyeval.generators.magnet.world import World
from storyeval.generators.manuscript import Passage
from storyeval.generators.recall import recall
from storyeval.generators.system import Answer, Options, Text, given_setup
from storyeval.generators.wording import as_list, as_paragraphs, worded
from storyeval.llm import fenced


class MagnetOptions(Options):
    steps: PositiveInt | None = None
    characters: int = Field(default=3, ge=1, le=12)
    retries: NonNegativeInt = 1
    critic: bool = True
    world: bool = True
    refresh: NonNegativeInt = 15
    shift: NonNegativeInt = 40
    memory: NonNegativeInt = 0
    preferences: bool = False


class Character(Answer):
    name: Text
    role: str = ""
    description: Text
    traits: list[str] | str = ""
    goals: list[str] | str = ""
    fears: list[str] | str = ""
    abilities: list[str] | str = ""
    relationships: dict[str, str] | list[str] | str = ""
    state: dict[str, JsonValue] | str = ""

    @property
    def persona(self) -> str:
        return fenced("character", to_json(self.model_dump(exclude_defaults=True)))


class Setup(Answer):
    title: str = ""
    goal: Text
    world: dict[str, JsonValue] = Field(default_factory=dict)
    characters: list[Character] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({each.name for each in self.characters}) < len(self.characters):
            raise ValueError("each character needs a name of their own")
        return self


class Stage:
    def __init__(self, desk: Desk, options: MagnetOptions) -> None:
        setup = given_setup(desk, "magnet", Setup) or _derived_setup(desk, options)
        desk.keep("setup", setup.model_dump())
        self.desk = desk
        self.options = options
        self.cast = setup.characters
        self.world = World(setup.title, {each.name: each.model_dump() for each in self.cast})
        self.world.update(setup.world)
        self.passages: list[Passage] = []
        self.goals: list[str] = []
        self.domains: list[str] = []
        self.pairs: list[dict[str, Any]] = []
        self.step = 0
        self.set_goal(setup.goal)

    def set_goal(self, goal: str) -> None:
        self.world.set("goal_history", list(self.goals))
        self.world.set("current_goal", goal)
        self.goals.append(goal)
        self.goal_set_at = self.step

    def tell(self, paragraph: str) -> None:
        """The paragraphs told under one goal make a scene."""
        self.passages.append(Passage(paragraph, scene=f"goal {len(self.goals)}"))

    def shown(self, paragraphs: int, about: str = "") -> dict[str, str]:
        """The values that prompts draw on, with so many of the latest paragraphs."""
        texts = [passage.text for passage in self.passages]
        cue = " ".join([about, self.goals[-1], *texts[-1:]])
        recalled = ""
        if found := recall(texts[:-paragraphs], cue, self.options.memory):
            earlier = fenced("earlier", as_paragraphs(found))
            recalled = f"\n{worded('magnet.recalled', paragraphs=earlier)}\n"
        cast = (f"{each.name} ({each.role}): {each.description}" for each in self.cast)
        return {
            "task": self.desk.task,
            "cast": fenced("cast", as_list(cast)),
            "goal": fenced("goal", self.goals[-1]),
            "goals": fenced("goals", as_list(self.goals)),
            "world": fenced("world", to_json(self.world.flat())),
            "recent": fenced("story", as_paragraphs(texts[-paragraphs:])),
            "recalled": recalled,
        }


def _derived_setup(desk: Desk, options: MagnetOptions) -> Setup:
    prompt = worded("magnet.setup", task=desk.task, words=desk.words, count=options.characters)
    return desk.ask_json("designer", prompt, Setup)
