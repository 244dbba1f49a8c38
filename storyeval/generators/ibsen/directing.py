"""The director's loop: plan a few lines, have them played, and check the goal."""

from dataclasses import dataclass

from pydantic import Field

from storyeval.core import listed
from storyeval.generators.desk import Desk, read_json
from storyeval.generators.ibsen.actor import Actor
from storyeval.generators.ibsen.play import (
    NARRATION,
    Act,
    IbsenOptions,
    Line,
    Play,
    as_script,
    prepare,
    shown,
)
from storyeval.generators.manuscript import Manuscript, Passage
from storyeval.generators.system import Answer, Text
from storyeval.generators.wording import NOTHING, as_paragraphs, worded
from storyeval.llm import fenced

FIRST_CHECKED_TURN = 5
FORCED_TURN = 9

_MOST_DRAFTED = 5
_LONGEST_HISTORY = 16
_LINES_KEPT = 8
_TEMPERATURE = 0.6


class _Outline(Answer):
    summary: str
    outline: Text


class _Draft(Answer):
    lines: list[Line] = Field(min_length=1)


class _Instruction(Answer):
    gist: Text
    keywords: list[str] = Field(default_factory=list)


class _Check(Answer):
    reached: bool


@dataclass(frozen=True, slots=True)
class _Scene:
    """The lines played towards one goal."""

    act_number: int
    act: Act
    lines: list[Line]


def write(desk: Desk, options: IbsenOptions) -> Manuscript:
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
        Passage(text, scene=f"goal {number}", chapter=f"Act {scene.act_number}")
        for number, (scene, text) in enumerate(zip(scenes, texts, strict=True), start=1)
    )


class _Director:
    def __init__(self, desk: Desk, play: Play, options: IbsenOptions) -> None:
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
        lines = read_json(reply, _Draft).lines[:_MOST_DRAFTED]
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


def _retell(desk: Desk, play: Play, scenes: list[_Scene], at: int) -> str:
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
