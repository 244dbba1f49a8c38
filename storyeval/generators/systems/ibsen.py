"""IBSEN (Han et al., 2024): a director steers actors through a play's goals.

For each goal, the director drafts a few lines, has the actors speak them and checks the goal. An
actor knows only their own profile, impressions and memories. The script is then retold as prose.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from storyeval.core import counted, listed
from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.context import GenerationContext, token_limits
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from storyeval.generators.replies import AgentReply, Text, read_json, reject_refusal
from storyeval.generators.system import System, SystemOptions, Workload, setup_from_column
from storyeval.generators.systems.recall import recall
from storyeval.generators.templates import NOTHING, as_list, as_paragraphs, render
from storyeval.llm import fenced
from storyeval.llm.model import AskOptions

_NARRATION = "Narration"

_WORDS_PER_GOAL = 250
_GOALS_PER_ACT = 3
_SETUP_WORDS_PER_GOAL = 60
_MAX_LINE_WORDS = 45
_MEMORIES_RECALLED = 3
_FIRST_CHECKED_TURN = 5
_FORCED_TURN = 9
_MAX_DRAFT_LINES = 5
_MAX_HISTORY_LINES = 16
_LINES_KEPT = 8
_TEMPERATURE = 0.6
# `formerly` lets the replies that users stored under other settings go on answering.
_SPEAKING: AskOptions = {
    "temperature": _TEMPERATURE,
    "parameters": {"frequency_penalty": 0.6},
    "expected_tokens": _MAX_LINE_WORDS,
    "formerly": [{"temperature": 1, "parameters": {}}],
}
_REMEMBERING: AskOptions = {"temperature": 0.3, "formerly": [{"temperature": 1}]}
_CHECKING: AskOptions = {"temperature": _TEMPERATURE, "formerly": [{"temperature": 0}]}
_CALLS_PER_GOAL = 18


class IbsenOptions(SystemOptions):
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


class Profile(AgentReply):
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
    def as_prompt(self) -> str:
        return fenced("act", f"{self.place}\n{self.background}")


class Play(AgentReply):
    actors: list[Profile] = Field(min_length=1)
    acts: list[Act] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_cast(self) -> Self:
        names = {actor.name for actor in self.actors}
        if len(names - {_NARRATION}) < len(self.actors):
            raise ValueError(f"each actor needs a name of their own, other than {_NARRATION}")
        if unknown := sorted({name for act in self.acts for name in act.cast} - names):
            raise ValueError(f"{listed(unknown)} must be among the actors, by the same name")
        return self

    def cast_of(self, act: Act) -> str:
        return fenced("cast", as_list(str(each) for each in self.actors if each.name in act.cast))


class _Memory(AgentReply):
    summary: Text
    reaction: str = ""
    impressions: dict[str, str] = Field(default_factory=dict)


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


def write(context: GenerationContext, options: IbsenOptions) -> Manuscript:
    play = _set_up_play(context, options)
    context.keep("setup", play.model_dump())
    director, scenes = _Director(context, play, options), []
    for number, act in enumerate(play.acts, start=1):
        director.start_act(act)
        scenes += [_Scene(number, act, director.play_goal(goal)) for goal in act.goals]
    scripts = [_as_script(scene.lines) for scene in scenes]
    context.keep("script", [line.model_dump() for line in director.script])
    context.keep("script.txt", as_paragraphs(scripts) + "\n")
    if options.output == "script":
        texts = [as_paragraphs(map(str, scene.lines)) for scene in scenes]
    else:
        texts = context.gather(lambda at: _retell(context, play, scenes, at), range(len(scenes)))
    return Manuscript.of(
        ManuscriptPart(text, scene=f"goal {number}", chapter=f"Act {scene.act_number}")
        for number, (scene, text) in enumerate(zip(scenes, texts, strict=True), start=1)
    )


def _goal_count(words: int, options: IbsenOptions) -> int:
    return options.goals or max(1, round(words / _WORDS_PER_GOAL))


def _set_up_play(context: GenerationContext, options: IbsenOptions) -> Play:
    if given := setup_from_column(context, "ibsen", Play):
        return given
    goals = _goal_count(context.words, options)
    acts = counted(math.ceil(goals / _GOALS_PER_ACT), "act")
    prompt = render("ibsen.setup", task=context.task, acts=acts, goals=counted(goals, "goal"))
    return context.ask_json(
        "designer", prompt, Play, **token_limits(400 + goals * _SETUP_WORDS_PER_GOAL)
    )


def _as_script(lines: Iterable[Line]) -> str:
    return "\n".join(map(str, lines))


def _script_prompt(lines: Iterable[Line]) -> str:
    return fenced("lines", _as_script(lines) or NOTHING)


class _Actor:
    def __init__(self, context: GenerationContext, profile: Profile, options: IbsenOptions) -> None:
        self._context = context
        self._profile = profile
        self._options = options
        self._role = f"actor.{profile.name}"
        self._impressions = dict(profile.relations)
        self._memories: list[str] = []
        self._has_just_refused = False

    def speak(self, act: Act, history: list[Line], instruction: str) -> Line:
        query = f"{instruction} {_as_script(history[-2:])}"
        memories = recall(self._memories, query, _MEMORIES_RECALLED)
        prompt = render(
            "ibsen.speak",
            **self._character_values(),
            memories=fenced("memories", as_list(memories)),
            act=act.as_prompt,
            lines=_script_prompt(history),
            instruction=render("ibsen.instruction", instruction=fenced("instruction", instruction)),
            words=_MAX_LINE_WORDS,
        )
        reply = self._context.reply(self._role, prompt, **_SPEAKING).text
        # A character may well say "I can't help you with that", but not line after line.
        if self._has_just_refused:
            reject_refusal(self._role, reply)
        self._has_just_refused = is_refusal(reply)
        said = " ".join(reply.split())
        name = self._profile.name
        return Line(role=name, content=re.sub(rf"^{re.escape(name)}: ", "", said))

    def remember(self, lines: list[Line]) -> None:
        prompt = render("ibsen.remember", **self._character_values(), lines=_script_prompt(lines))
        memory = self._context.ask_json(self._role, prompt, _Memory, **_REMEMBERING)
        reaction = memory.reaction if self._options.monologue else ""
        self._memories.append(f"{memory.summary} {reaction}".strip())
        self._impressions |= memory.impressions

    def _character_values(self) -> dict[str, str]:
        impressions = (f"{name}: {thought}" for name, thought in self._impressions.items())
        return {
            "profile": fenced("character", str(self._profile)),
            "impressions": fenced("impressions", as_list(impressions)),
        }


class _Director:
    def __init__(self, context: GenerationContext, play: Play, options: IbsenOptions) -> None:
        self.script: list[Line] = []
        self._context = context
        self._play = play
        self._options = options
        self._actors = {each.name: _Actor(context, each, options) for each in play.actors}
        self._act = play.acts[0]
        self._history: list[Line] = []
        """The act's lines that have not yet become memories."""
        self._summary = NOTHING

    def start_act(self, act: Act) -> None:
        """Turn the previous act's lines into memories, for its own cast only."""
        self._memorise(len(self._history))
        self._act = act

    def play_goal(self, goal: str) -> list[Line]:
        start = len(self.script)
        queue: list[Line] = []
        for turn in range(1, _FORCED_TURN + 1):
            if len(self._history) > _MAX_HISTORY_LINES:
                self._memorise(len(self._history) - _LINES_KEPT)
            queue = queue or self._plan(goal)
            line = self._perform(queue.pop(0), goal)
            self.script.append(line)
            self._history.append(line)
            if turn == _FORCED_TURN:
                self._context.log("goal forced", goal=goal)
            elif turn >= _FIRST_CHECKED_TURN and self._is_reached(goal, self.script[start:]):
                self._context.log("goal reached", goal=goal, turn=turn)
                break
        return self.script[start:]

    def _scene_prompt(self, goal: str) -> str:
        return render(
            "ibsen.scene",
            task=self._context.task,
            act=self._act.as_prompt,
            cast=self._play.cast_of(self._act),
            summary=fenced("summary", self._summary),
            lines=_script_prompt(self.script[-_LINES_KEPT:]),
            goal=fenced("goal", goal),
        )

    def _plan(self, goal: str) -> list[Line]:
        prompt = render("ibsen.outline", scene=self._scene_prompt(goal))
        plan = self._context.ask_json("director", prompt, _Outline, temperature=_TEMPERATURE)
        self._summary = plan.summary or NOTHING
        outline = fenced("outline", plan.outline)
        prompt = render("ibsen.draft", scene=self._scene_prompt(goal), outline=outline)
        return self._context.ask_parsed(
            "director", prompt, self._read_draft, temperature=_TEMPERATURE
        )

    def _read_draft(self, reply: str) -> list[Line]:
        roles = {"narrator": _NARRATION} | {n.casefold(): n for n in [_NARRATION, *self._act.cast]}
        lines = read_json(reply, _Draft).lines[:_MAX_DRAFT_LINES]
        if any(line.role.casefold() not in roles for line in lines):
            raise ValueError(f"the only roles are {listed([*self._act.cast, _NARRATION], 50)}")
        return [Line(role=roles[line.role.casefold()], content=line.content) for line in lines]

    def _perform(self, draft: Line, goal: str) -> Line:
        if draft.role == _NARRATION:
            return draft
        instruction = draft.content
        if self._options.instructions:
            drafted = fenced("draft", draft.content)
            prompt = render(
                "ibsen.instruct", scene=self._scene_prompt(goal), name=draft.role, draft=drafted
            )
            given = self._context.ask_json(
                "director", prompt, _Instruction, temperature=_TEMPERATURE
            )
            instruction = f"{given.gist}\n{', '.join(given.keywords)}".strip()
        return self._actors[draft.role].speak(self._act, self._history, instruction)

    def _is_reached(self, goal: str, lines: list[Line]) -> bool:
        prompt = render("ibsen.check", lines=_script_prompt(lines), goal=fenced("goal", goal))
        return self._context.ask_json("checker", prompt, _Check, **_CHECKING).reached

    def _memorise(self, count: int) -> None:
        lines, self._history = self._history[:count], self._history[count:]
        if lines and self._options.memory:
            cast = dict.fromkeys(self._act.cast)
            self._context.gather(lambda name: self._actors[name].remember(lines), cast)


def _retell(context: GenerationContext, play: Play, scenes: list[_Scene], at: int) -> str:
    last = len(scenes) - 1
    place = "only" if last == 0 else "first" if at == 0 else "last" if at == last else "middle"
    words = max(1, context.words // len(scenes))
    prompt = render(
        "ibsen.prose",
        task=context.task,
        cast=play.cast_of(scenes[at].act),
        act=scenes[at].act.as_prompt,
        before=_script_prompt(scenes[at - 1].lines if at else ()),
        lines=_script_prompt(scenes[at].lines),
        words=words,
        position=render(f"ibsen.position.{place}"),
    )
    return context.write("narrator", prompt, words, temperature=_TEMPERATURE)


def _estimate(words: int, options: IbsenOptions) -> Workload:
    calls = 1 + _CALLS_PER_GOAL * _goal_count(words, options)
    return Workload(calls, 600 * calls, 400 + 70 * calls + words)


SYSTEMS = (
    System(
        "ibsen",
        "a director steers actors with memories through a play, which is then told as prose",
        write,
        ("designer", "director", "actor.*", "checker", "narrator"),
        IbsenOptions,
        ("ibsen",),
        _estimate,
        version=2,
    ),
)
