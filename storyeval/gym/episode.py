"""One episode: construction, then a reply to each of the user's turns."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import BaseModel

from storyeval.core import InputError, Signature, choose
from storyeval.core.signature import digest
from storyeval.corpus.transcripts import EPISODE_FORMAT
from storyeval.gym.artifacts import Artifact, make_artifact
from storyeval.gym.memory import Memory, Tags
from storyeval.gym.messages import Said, script
from storyeval.gym.pacing import MODES, Pacer
from storyeval.gym.persona import Profile
from storyeval.gym.steps import WRITING_TEMPERATURE, Log, salvage
from storyeval.gym.templates import labelled, quoted, to_storyteller, word_lists, wording
from storyeval.gym.world import Builder, EpisodeWorld
from storyeval.llm import CallFailed, Message, Model
from storyeval.text.words import count_words

VERSION = 1
MESSAGES_SEEN = 12
CHOICES = 3

_MAX_MOVES = 2


@dataclass(frozen=True, slots=True)
class Rules:
    pacing: str = "benchmark"
    turns: int | None = None
    """The most turns that the user gets. With none, only the endgame ends the story."""
    refine: bool = False

    def __post_init__(self) -> None:
        choose(self.pacing, MODES, "pacing mode")
        if self.turns is not None and self.turns < 1:
            raise InputError("--turns must be 1 or more.")

    def signature(self, **settings: object) -> str:
        prompts = digest([wording(), word_lists()])
        return str(Signature.of("gym", VERSION, prompt=prompts, **asdict(self), **settings))


class EpisodePlan(BaseModel):
    open_tensions: list[str] = []
    user_interests: list[str] = []
    next_moves: list[str] = []
    pacing_advice: str = ""
    artifact: str = ""


class Episode:
    """`open`, then `answer` until `ended`. Either raises CallFailed if the story cannot go on."""

    def __init__(self, model: Model, profile: Profile, rules: Rules, sample: str) -> None:
        self.model, self.profile, self.rules = model, profile, rules
        self.log = Log(sample)
        self.world = EpisodeWorld()
        self.memory = Memory()
        self.messages: list[Said] = []
        self.ended: str | None = None
        """`concluded`, or `left` if the user did not stay for the end."""
        self._pacer = Pacer(MODES[rules.pacing], rules.turns)

    def open(self) -> Said:
        builder = Builder(self.model, self.profile, self.log, self.world)
        builder.build(refine=self.rules.refine)
        prompt = to_storyteller(
            "opening", **self._context(), reply_format=wording()["reply_format"]
        )
        return self._add(self._passage("opening", prompt, is_last=False))

    def answer(self, action: str, *, choice: str | None = None) -> Said:
        """`choice` is the offered choice that the action takes, if it takes one."""
        self.log.turn += 1
        if choice:
            self.memory.decisions.append(choice)
        self._add(Said("user", action, picked=choice))
        pace = self._pacer.pace(self.model, self.messages, self.memory.state, self.log)
        context = self._context() | {"pacing": str(pace)}
        plan = self._plan(context)
        is_last = pace.level == "conclude"
        prompt = to_storyteller(
            "reply",
            **context,
            plan=quoted(labelled(**plan.model_dump()) or "None."),
            reply_format=wording()["last_format" if is_last else "reply_format"],
        )
        reply = self._passage("reply", prompt, is_last=is_last)
        if plan.artifact:
            shown = {"world": context["world"], "passage": quoted(reply.content)}
            made = make_artifact(self.model, plan.artifact, self._artifacts(), self.log, **shown)
            reply = replace(reply, artifact=made)
        if is_last:
            self.ended = "concluded"
        return self._add(reply)

    def leave(self, parting: str = "") -> None:
        self.ended = "left"
        if parting:
            self._add(Said("user", parting))

    def to_row(self, **about: Any) -> dict[str, Any]:
        """The episode as a transcript that `load` reads, with its world and its log."""
        return {
            "episode_format": EPISODE_FORMAT,
            "system": self.model.name,
            "prompt": self.profile.need,
            **about,
            "title": self.world.foundation.title,
            "ended": self.ended,
            "messages": [row for message in self.messages for row in message.rows()],
            "world": self.world.to_dict(),
            "steps": [step.to_dict() for step in self.log.steps],
        }

    def _add(self, message: Said) -> Said:
        self.messages.append(message)
        if not self.ended:
            self.memory.refresh(self.model, self.messages, self.log)
        return message

    def _artifacts(self) -> list[Artifact]:
        return [message.artifact for message in self.messages if message.artifact]

    def _context(self) -> dict[str, str]:
        return {
            "profile": quoted(str(self.profile)),
            "world": quoted(str(self.world)),
            "memory": quoted(str(self.memory) or "Nothing yet."),
            "recent": quoted(script(self.messages[-MESSAGES_SEEN:])),
        }

    def _plan(self, context: dict[str, str]) -> EpisodePlan:
        shown = "; ".join(artifact.summary for artifact in self._artifacts()) or "none"
        step = self.log.ask(self.model, "plan", to_storyteller("plan", **context, artifacts=shown))
        plan = salvage(step, EpisodePlan, "next_moves").value
        plan.next_moves = plan.next_moves[:_MAX_MOVES]
        if plan.artifact.strip(" .").casefold() in ("none", "null", "no", "n/a"):
            plan.artifact = ""
        step.details = plan.model_dump()
        return plan

    def _passage(self, name: str, prompt: list[Message], *, is_last: bool) -> Said:
        """Choices and tags can be done without. Prose cannot: ours would be judged as its own."""
        for attempt in (name, f"{name} retry"):
            step = self.log.ask(self.model, attempt, prompt, temperature=WRITING_TEMPERATURE)
            found = salvage(step, Tags)
            tags = found.value
            passage = max(found.prose, tags.passage.strip(), tags.text.strip(), key=len)
            if count_words(passage):
                break
            step.problems.append("it holds no passage")
        else:
            why = "; ".join(step.problems)
            raise CallFailed(f"turn {self.log.turn}: two replies held no story ({why})", "invalid")
        self.memory.absorb(tags, is_opening=not self.messages)
        choices = list(dict.fromkeys(each.strip() for each in tags.choices if each.strip()))
        if len(choices) < CHOICES and not is_last:
            step.problems.append(f"it gave {len(choices)} of {CHOICES} choices; the rest are stock")
            choices = list(dict.fromkeys([*choices, *wording()["stock"]["choices"]]))
        step.details = {"words": count_words(passage), "state": asdict(self.memory.state)}
        return Said("assistant", passage, () if is_last else tuple(choices[:CHOICES]))
