"""IBSEN (Han et al., 2024): a director steers actors through a play's goals.

The director's loop: plan a few lines, have them played, and check the goal.

An actor, who knows only their own part, impressions and memories.

A play's actors, acts and lines.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from storyeval.core import counted, listed
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.context import GenerationContext, read_json, room_for, unless_refused
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from storyeval.generators.recall import recall
from storyeval.generators.system import AgentReply, Options, Size, System, Text, given_setup
from storyeval.generators.templates import NOTHING, as_list, as_paragraphs, worded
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


class Line(AgentReply):
    role: Text
    content: Text

    def __str__(self) -> str:
        return f"{self.role}: {self.content}"


class ActorProfile(AgentReply):
    name: Text
    description: Text
    relations: dict[str, str] = Field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name}: {self.description}"


class Act(AgentReply):
    place: Text
    background: str = ""
    cast: list[Text] = Field(min_length=1)
    goals: list[Text] = Field(min_length=1)

    @property
    def shown(self) -> str:
        return fenced("act", f"{self.place}\n{self.background}")


class Play(AgentReply):
    actors: list[ActorProfile] = Field(min_length=1)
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


def prepare(desk: GenerationContext, options: IbsenOptions) -> Play:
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


_LONGEST_LINE = 45
_MEMORIES_RECALLED = 3


class _Memory(AgentReply):
    summary: Text
    reaction: str = ""
    impressions: dict[str, str] = Field(default_factory=dict)


class Actor:
    def __init__(
        self, desk: GenerationContext, profile: ActorProfile, options: IbsenOptions
    ) -> None:
        self._desk = desk
        self._profile = profile
        self._options = options
        self._role = f"actor.{profile.name}"
        self._impressions = dict(profile.relations)
        self._memories: list[str] = []
        self._has_just_refused = False

    def speak(self, act: Act, history: list[Line], instruction: str) -> Line:
        cue = f"{instruction} {as_script(history[-2:])}"
        memories = recall(self._memories, cue, _MEMORIES_RECALLED)
        prompt = worded(
            "ibsen.speak",
            **self._self_knowledge(),
            memories=fenced("memories", as_list(memories)),
            act=act.shown,
            lines=shown(history),
            instruction=worded("ibsen.instruction", instruction=fenced("instruction", instruction)),
            words=_LONGEST_LINE,
        )
        reply = self._desk.reply(self._role, prompt, expected_tokens=_LONGEST_LINE).text
        # A character may well say "I can't help you with that", but not line after line.
        if self._has_just_refused:
            unless_refused(self._role, reply)
        self._has_just_refused = is_refusal(reply)
        said = " ".join(reply.split())
        name = self._profile.name
        return Line(role=name, content=re.sub(rf"^{re.escape(name)}: ", "", said))

    def remember(self, lines: list[Line]) -> None:
        prompt = worded("ibsen.remember", **self._self_knowledge(), lines=shown(lines))
        memory = self._desk.ask_json(self._role, prompt, _Memory)
        reaction = memory.reaction if self._options.monologue else ""
        self._memories.append(f"{memory.summary} {reaction}".strip())
        self._impressions |= memory.impressions

    def _self_knowledge(self) -> dict[str, str]:
        impressions = (f"{name}: {thought}" for name, thought in self._impressions.items())
        return {
            "profile": fenced("character", str(self._profile)),
            "impressions": fenced("impressions", as_list(impressions)),
        }


FIRST_CHECKED_TURN = 5
FORCED_TURN = 9

_MAX_DRAFTED = 5
_LONGEST_HISTORY = 16
_LINES_KEPT = 8
_TEMPERATURE = 0.6


class _Outline(AgentReply):
    summary: str
    outline: Text


class _Draft(AgentReply):
    lines: list[Line] = Field(min_length=1)


class _Instruction(AgentReply):
    gist: Text
    keywords: list[str] = Field(default_factory=list)


class _Check(AgentReply):
    reached: bool


@dataclass(frozen=True, slots=True)
class _Scene:
    """The lines played towards one goal."""

    act_number: int
    act: Act
    lines: list[Line]


def write(desk: GenerationContext, options: IbsenOptions) -> Manuscript:
    play = prepare(desk, options)
    desk.keep("setup", play.model_dump())
    director, scenes = _Director(desk, play, options), []
    for number, act in enumerate(play.acts, start=1):
        director.open(act)
        scenes += [_Scene(number, act, director.reach(goal)) for goal in act.goals]
    scripts = [as_script(scene.lines) for scene in scenes]
    desk.keep("script", [line.model_dump() for line in director.script])
    desk.keep("script.txt", as_paragraphs(scripts) + "\n")
    if options.output == "script":
        texts = [as_paragraphs(map(str, scene.lines)) for scene in scenes]
    else:
        texts = desk.gather(lambda at: _retell(desk, play, scenes, at), range(len(scenes)))
    return Manuscript.of(
        ManuscriptPart(text, scene=f"goal {number}", chapter=f"Act {scene.act_number}")
        for number, (scene, text) in enumerate(zip(scenes, texts, strict=True), start=1)
    )


class _Director:
    def __init__(self, desk: GenerationContext, play: Play, options: IbsenOptions) -> None:
        self.script: list[Line] = []
        self._desk = desk
        self._play = play
        self._options = options
        self._actors = {each.name: Actor(desk, each, options) for each in play.actors}
        self._act = play.acts[0]
        self._history: list[Line] = []
        """The act's lines that have not yet become memories."""
        self._summary = NOTHING

    def open(self, act: Act) -> None:
        """The last act's cast remember it. Those who were not there never hear its lines."""
        self._memorise(len(self._history))
        self._act = act

    def reach(self, goal: str) -> list[Line]:
        start = len(self.script)
        queue: list[Line] = []
        for turn in range(1, FORCED_TURN + 1):
            if len(self._history) > _LONGEST_HISTORY:
                self._memorise(len(self._history) - _LINES_KEPT)
            queue = queue or self._plan(goal)
            line = self._perform(queue.pop(0), goal)
            self.script.append(line)
            self._history.append(line)
            if turn == FORCED_TURN:
                self._desk.log("goal forced", goal=goal)
            elif turn >= FIRST_CHECKED_TURN and self._is_reached(goal, self.script[start:]):
                self._desk.log("goal reached", goal=goal, turn=turn)
                break
        return self.script[start:]

    def _scene(self, goal: str) -> str:
        return worded(
            "ibsen.scene",
            task=self._desk.task,
            act=self._act.shown,
            cast=self._play.cast_of(self._act),
            summary=fenced("summary", self._summary),
            lines=shown(self.script[-_LINES_KEPT:]),
            goal=fenced("goal", goal),
        )

    def _plan(self, goal: str) -> list[Line]:
        prompt = worded("ibsen.outline", scene=self._scene(goal))
        plan = self._desk.ask_json("director", prompt, _Outline, temperature=_TEMPERATURE)
        self._summary = plan.summary or NOTHING
        outline = fenced("outline", plan.outline)
        prompt = worded("ibsen.draft", scene=self._scene(goal), outline=outline)
        return self._desk.ask_parsed("director", prompt, self._read_draft, temperature=_TEMPERATURE)

    def _read_draft(self, reply: str) -> list[Line]:
        roles = {"narrator": NARRATION} | {n.casefold(): n for n in [NARRATION, *self._act.cast]}
        lines = read_json(reply, _Draft).lines[:_MAX_DRAFTED]
        if any(line.role.casefold() not in roles for line in lines):
            raise ValueError(f"the only roles are {listed([*self._act.cast, NARRATION], 50)}")
        return [Line(role=roles[line.role.casefold()], content=line.content) for line in lines]

    def _perform(self, draft: Line, goal: str) -> Line:
        if draft.role == NARRATION:
            return draft
        instruction = draft.content
        if self._options.instructions:
            drafted = fenced("draft", draft.content)
            prompt = worded(
                "ibsen.instruct", scene=self._scene(goal), name=draft.role, draft=drafted
            )
            given = self._desk.ask_json("director", prompt, _Instruction, temperature=_TEMPERATURE)
            instruction = f"{given.gist}\n{', '.join(given.keywords)}".strip()
        return self._actors[draft.role].speak(self._act, self._history, instruction)

    def _is_reached(self, goal: str, lines: list[Line]) -> bool:
        prompt = worded("ibsen.check", lines=shown(lines), goal=fenced("goal", goal))
        return self._desk.ask_json("checker", prompt, _Check, temperature=0).reached

    def _memorise(self, count: int) -> None:
        lines, self._history = self._history[:count], self._history[count:]
        if lines and self._options.memory:
            cast = dict.fromkeys(self._act.cast)
            self._desk.gather(lambda name: self._actors[name].remember(lines), cast)


def _retell(desk: GenerationContext, play: Play, scenes: list[_Scene], at: int) -> str:
    last = len(scenes) - 1
    place = "only" if last == 0 else "first" if at == 0 else "last" if at == last else "middle"
    words = max(1, desk.words // len(scenes))
    prompt = worded(
        "ibsen.prose",
        task=desk.task,
        cast=play.cast_of(scenes[at].act),
        act=scenes[at].act.shown,
        before=shown(scenes[at - 1].lines if at else ()),
        lines=shown(scenes[at].lines),
        words=words,
        position=worded(f"ibsen.position.{place}"),
    )
    return desk.write("narrator", prompt, words, temperature=_TEMPERATURE)


_CALLS_PER_GOAL = 18


def _size(words: int, options: IbsenOptions) -> Size:
    calls = 1 + _CALLS_PER_GOAL * goal_count(words, options)
    return Size(calls, 600 * calls, 400 + 70 * calls + words)


SYSTEMS = (
    System(
        "ibsen",
        "a director steers actors with memories through a play, which is then told as prose",
        write,
        ("designer", "director", "actor.*", "checker", "narrator"),
        IbsenOptions,
        ("ibsen",),
        _size,
    ),
)
