"""One character's turn: a proposal, the critic's verdict, and a retry."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, JsonValue

from storyeval.core.files import to_json
from storyeval.generators.magnet.state import MagnetCharacter, Stage
from storyeval.generators.system import AgentReply, Text
from storyeval.generators.templates import as_list, worded
from storyeval.llm import CallFailed, fenced
from storyeval.text.words import words

_PARAGRAPHS_SEEN = 4
_FACTS_SEEN = 5
_TEMPERATURE = 0.2
_SAMPLING_TEMPERATURE = 0.8
_SAMPLING_ATTEMPTS = 6


class Proposal(AgentReply):
    action: Text
    confidence: float | None = None
    rationale: str = ""


class Criticism(AgentReply):
    reason: str = ""
    revise: bool
    feedback: str | None = None
    advances_goal: bool = False
    goal_reached: bool
    world_updates: dict[str, JsonValue] = Field(default_factory=dict)
    confidence: float | None = None


class _Preference(AgentReply):
    reason: str = ""
    winner: Literal["A", "B"]


@dataclass(frozen=True, slots=True)
class CharacterTurn:
    character: str
    proposal: Proposal
    criticism: Criticism
    accepted: bool
    pair: dict[str, Any] | None
    """A preference pair, where one was asked for and the judge was sure of it."""


def take_turn(stage: Stage, character: MagnetCharacter) -> CharacterTurn:
    desk, options = stage.desk, stage.options
    prompt = _acting_prompt(stage, character)
    proposal, pair = (
        _preferred(stage, character, prompt)
        if options.preferences
        else (_propose(stage, character, prompt), None)
    )
    criticism = _criticise(stage, character, proposal)
    if pair is not None:
        pair["chosen_eval"] = to_json(criticism.model_dump())
    for _ in range(options.retries if options.critic else 0):
        if not criticism.revise:
            break
        feedback = worded(
            "magnet.feedback",
            action=fenced("action", proposal.action),
            feedback=fenced("feedback", criticism.feedback or criticism.reason),
        )
        proposal = _propose(stage, character, _acting_prompt(stage, character, f"\n\n{feedback}"))
        criticism = _criticise(stage, character, proposal)
    accepted = not (options.critic and criticism.revise)
    if not accepted:
        desk.log("action dropped", character=character.name, action=proposal.action)
    return CharacterTurn(character.name, proposal, criticism, accepted, pair)


def _acting_prompt(stage: Stage, character: MagnetCharacter, feedback: str = "") -> str:
    return worded(
        "magnet.act",
        **stage.shown(_PARAGRAPHS_SEEN, character.name),
        persona=character.persona,
        facts=fenced("facts", as_list(stage.world.facts_for(character.name, _FACTS_SEEN))),
        feedback=feedback,
    )


def _propose(
    stage: Stage, character: MagnetCharacter, prompt: str, temperature: float = _TEMPERATURE
) -> Proposal:
    role = f"character.{character.name}"
    return stage.desk.ask_json(role, prompt, Proposal, temperature=temperature)


def _criticise(stage: Stage, character: MagnetCharacter, proposal: Proposal) -> Criticism:
    """With the critic off it is still asked, since it alone says what an action changes."""
    prompt = worded(
        "magnet.criticise",
        **stage.shown(_PARAGRAPHS_SEEN),
        persona=character.persona,
        action=fenced("action", proposal.action),
        criteria=worded("magnet.criteria" if stage.options.critic else "magnet.no-criteria"),
    )
    return stage.desk.ask_json("critic", prompt, Criticism, temperature=_TEMPERATURE)


def _preferred(
    stage: Stage, character: MagnetCharacter, prompt: str
) -> tuple[Proposal, dict[str, Any] | None]:
    """The better of two actions. With no clear verdict, play goes on but no pair is made."""
    desk = stage.desk

    def sample(_: object = None) -> Proposal:
        return _propose(stage, character, prompt, _SAMPLING_TEMPERATURE)

    def prefer(shown: tuple[Proposal, Proposal]) -> Proposal:
        one, other = (fenced("action", each.action) for each in shown)
        asked = worded("magnet.prefer", question=fenced("asked", prompt), first=one, second=other)
        return shown[desk.ask_json("judge", asked, _Preference, temperature=0).winner == "B"]

    def no_pair(reason: str) -> tuple[Proposal, None]:
        desk.log("no pair", character=character.name, reason=reason)
        return first, None

    first, second = desk.gather(sample, range(2))
    for _ in range(_SAMPLING_ATTEMPTS - 2):
        if words(first.action) == words(second.action):
            second = sample()
    if words(first.action) == words(second.action):
        return no_pair("the actions were all alike")
    try:
        chosen, chosen_when_swapped = desk.gather(prefer, [(first, second), (second, first)])
    except CallFailed as failure:
        desk.log("no verdict", character=character.name, reason=failure.reason)
        return first, None
    if chosen is not chosen_when_swapped:
        return no_pair("the judge's choice changed with the order")
    rejected = second if chosen is first else first
    return chosen, {
        "step": stage.step,
        "character": character.name,
        "prompt": prompt,
        "chosen": to_json(chosen.model_dump()),
        "rejected": to_json(rejected.model_dump()),
        "chosen_rationale": chosen.rationale,
        "rejected_rationale": rejected.rationale,
        "judge": desk.model("judge").name,
    }
