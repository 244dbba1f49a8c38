"""The cast, the goal and the story so far, as each agent is shown them.

The world state: a graph with a root, a node for each character and one for each fact.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import regex
from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from storyeval.core.files import to_json
from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import ManuscriptPart
from storyeval.generators.recall import recall
from storyeval.generators.system import AgentReply, Options, Text, given_setup
from storyeval.generators.templates import as_list, as_paragraphs, worded
from storyeval.llm import fenced
from storyeval.text.words import words

PROTECTED = ("turn", "characters", "fable_name", "current_goal", "goal_history")
"""Only the system sets these."""

_ROOT = "world"
_NOT_IN_XML = regex.compile(r"[\p{Cs}\ufffe\uffff\x00-\x08\x0b\x0c\x0e-\x1f]")


class WorldState:
    def __init__(self, title: str, personas: Mapping[str, Mapping[str, Any]]) -> None:
        import networkx as nx

        self.graph = nx.DiGraph()
        self.graph.add_node(_ROOT, kind="root")
        for name, persona in personas.items():
            self.graph.add_node(f"character:{name}", kind="character", key=name, value=persona)
            self.graph.add_edge(_ROOT, f"character:{name}", relation="has_character")
        self.set("fable_name", title)
        self.set("characters", list(personas))

    def set(self, key: str, value: Any) -> None:
        node = f"state:{key}"
        # Added anew, so that the graph's order is the order of change.
        self.graph.remove_nodes_from([node])
        self.graph.add_node(node, kind="state", key=key, value=value)
        self.graph.add_edge(_ROOT, node, relation="has_state")

    def update(self, updates: Mapping[str, Any]) -> list[str]:
        """Apply a model's changes. Returns the protected keys that it tried to change."""
        refused = [key for key in updates if "_".join(words(key)) in PROTECTED]
        for key, value in updates.items():
            if key not in refused:
                self.set(key, value)
        return refused

    def flat(self) -> dict[str, Any]:
        nodes = self.graph.nodes.values()
        return {node["key"]: node["value"] for node in nodes if node["kind"] == "state"}

    def facts_for(self, name: str, most: int) -> list[str]:
        """Those that name the character come first, and then the latest to change."""
        latest_first = reversed(self.flat().items())
        facts = [f"{key}: {_as_text(value)}" for key, value in latest_first if key not in PROTECTED]
        own = _name_words(words(name))
        return sorted(facts, key=lambda fact: own.isdisjoint(_name_words(words(fact))))[:most]

    def to_graphml(self) -> str:
        import networkx as nx

        graph = self.graph.copy()
        for node in graph.nodes.values():
            if "value" in node:
                node["value"] = _as_text(node["value"])
        return str(_NOT_IN_XML.sub("\ufffd", "\n".join(nx.generate_graphml(graph)) + "\n"))


def _name_words(found: Iterable[str]) -> set[str]:
    return {word.removesuffix("'s") for word in found} - {"the", "a", "an", "of"}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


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


class MagnetCharacter(AgentReply):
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


class Setup(AgentReply):
    title: str = ""
    goal: Text
    world: dict[str, JsonValue] = Field(default_factory=dict)
    characters: list[MagnetCharacter] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({each.name for each in self.characters}) < len(self.characters):
            raise ValueError("each character needs a name of their own")
        return self


class Stage:
    def __init__(self, desk: GenerationContext, options: MagnetOptions) -> None:
        setup = given_setup(desk, "magnet", Setup) or _derived_setup(desk, options)
        desk.keep("setup", setup.model_dump())
        self.desk = desk
        self.options = options
        self.cast = setup.characters
        self.world = WorldState(setup.title, {each.name: each.model_dump() for each in self.cast})
        self.world.update(setup.world)
        self.passages: list[ManuscriptPart] = []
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
        self.passages.append(ManuscriptPart(paragraph, scene=f"goal {len(self.goals)}"))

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


def _derived_setup(desk: GenerationContext, options: MagnetOptions) -> Setup:
    prompt = worded("magnet.setup", task=desk.task, words=desk.words, count=options.characters)
    return desk.ask_json("designer", prompt, Setup)
