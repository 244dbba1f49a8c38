"""An actor, who knows only their own part, impressions and memories."""

import re

from pydantic import Field

from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.desk import Desk, unless_refused
from storyeval.generators.ibsen.play import Act, IbsenOptions, Line, Profile, as_script, shown
from storyeval.generators.recall import recall
from storyeval.generators.system import Answer, Text
from storyeval.generators.wording import as_list, worded
from storyeval.llm import fenced

_LONGEST_LINE = 45
_MEMORIES_RECALLED = 3


class _Memory(Answer):
    summary: Text
    reaction: str = ""
    impressions: dict[str, str] = Field(default_factory=dict)


class Actor:
    def __init__(self, desk: Desk, profile: Profile, options: IbsenOptions) -> None:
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
