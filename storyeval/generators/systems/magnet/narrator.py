"""MAGNET's main loop: narrate the characters' actions, update the world and change the goal."""

from functools import partial
from typing import Any

from pydantic import Field

from storyeval.generators.context import GenerationContext
from storyeval.generators.manuscript import Manuscript, StoryFailed
from storyeval.generators.replies import AgentReply, Text, read_json, read_prose
from storyeval.generators.systems.magnet.actor import CharacterTurn, take_turn
from storyeval.generators.systems.magnet.state import MagnetOptions, StoryState
from storyeval.generators.templates import as_list, render
from storyeval.llm import fenced
from storyeval.llm.model import AskOptions
from storyeval.text.words import count_words

WORDS_PER_STEP = 80

_PARAGRAPHS_SEEN = 3
_PARAGRAPHS_BEFORE_ENDING = 8
_ENDING_WORDS = 100
_TEMPERATURE = 0.35
_SETTING_GOAL: AskOptions = {"temperature": 0.1, "formerly": [{"temperature": 0.35}]}
_MAX_IDLE_STEPS = 3


class _Narration(AgentReply):
    included_indices: list[int] = Field(min_length=1)
    paragraph: Text
    continuity_note: str | None = None


class _NewGoal(AgentReply):
    goal: Text
    domain: Text
    rationale: str = ""
    paragraph: Text


def write(context: GenerationContext, options: MagnetOptions) -> Manuscript:
    state = StoryState(context, options)
    timeline: list[dict[str, Any]] = []
    context.keep("timeline", timeline)
    if options.preferences:
        context.keep("pairs", state.pairs)
    idle = 0
    while True:
        state.step += 1
        state.world.set("turn", state.step)
        turns = context.gather(partial(take_turn, state), state.cast)
        state.pairs += [turn.pair for turn in turns if turn.pair]
        accepted = [turn for turn in turns if turn.accepted]
        idle = 0 if accepted else idle + 1
        if idle == _MAX_IDLE_STEPS or (idle == state.step == options.steps):
            raise StoryFailed(f"critic: every action was rejected for {idle} steps running")
        reached = bool(accepted) and _commit(state, _narrate(state, accepted), timeline)
        if _is_long_enough(state):
            break
        if why := _reason_to_change_goal(state, reached):
            _change_goal(state, why)
    words = _ending_words(context)
    prompt = render("magnet.ending", **state.prompt_values(_PARAGRAPHS_BEFORE_ENDING), words=words)
    state.add_paragraph(context.write("narrator", prompt, words, temperature=_TEMPERATURE))
    context.keep("world.graphml", state.world.to_graphml())
    return Manuscript.of(state.passages)


def _ending_words(context: GenerationContext) -> int:
    return max(1, min(_ENDING_WORDS, context.words // 4))


def _is_long_enough(state: StoryState) -> bool:
    if state.options.steps is not None:
        return state.step >= state.options.steps
    told = sum(count_words(passage.text) for passage in state.passages)
    return (
        told > 0 and told + _ending_words(state.context) + WORDS_PER_STEP / 2 >= state.context.words
    )


def _narrate(state: StoryState, turns: list[CharacterTurn]) -> list[CharacterTurn]:
    """Add the next paragraph, and return the turns that it tells."""

    def read_narration(reply: str) -> _Narration:
        narration = read_json(reply, _Narration)
        if not all(1 <= number <= len(turns) for number in narration.included_indices):
            raise ValueError(f"included_indices must be numbers from 1 to {len(turns)}")
        return narration

    actions = (f"{n}. {turn.character}: {turn.proposal.action}" for n, turn in enumerate(turns, 1))
    prompt = render(
        "magnet.narrate",
        **state.prompt_values(_PARAGRAPHS_SEEN),
        actions=fenced("actions", "\n".join(actions)),
        length=render("magnet.later" if state.passages else "magnet.opening"),
    )
    told = state.context.ask_parsed("narrator", prompt, read_narration, temperature=_TEMPERATURE)
    state.add_paragraph(read_prose("narrator", told.paragraph))
    return [turns[number - 1] for number in dict.fromkeys(told.included_indices)]


def _commit(state: StoryState, turns: list[CharacterTurn], timeline: list[dict[str, Any]]) -> bool:
    """Update the world, up to the first action that reaches the goal. Returns whether one did."""
    for turn in turns:
        updates = turn.criticism.world_updates if state.options.world else {}
        if refused := state.world.update(updates):
            state.context.log("protected keys kept", keys=refused)
        timeline.append(
            {
                "step": state.step,
                "character": turn.character,
                "action": turn.proposal.action,
                "updates": {key: value for key, value in updates.items() if key not in refused},
                "goal_reached": turn.criticism.goal_reached,
            }
        )
        if turn.criticism.goal_reached:
            return True
    return False


def _reason_to_change_goal(state: StoryState, reached: bool) -> str | None:
    shift, refresh = state.options.shift, state.options.refresh
    if shift and state.step % shift == 0:
        return "shifted"
    if reached:
        return "completed"
    return "stalled" if refresh and state.step - state.goal_set_at >= refresh else None


def _change_goal(state: StoryState, why: str) -> None:
    domains = fenced("domains", as_list([state.goals[0], *state.domains]))
    reason = render(f"magnet.why.{why}", domains=domains)
    prompt = render("magnet.new-goal", **state.prompt_values(_PARAGRAPHS_SEEN), why=reason)
    new = state.context.ask_json("narrator", prompt, _NewGoal, **_SETTING_GOAL)
    state.context.log(f"goal {why}", turn=state.step, goal=new.goal, domain=new.domain)
    state.domains.append(new.domain)
    state.set_goal(new.goal)
    state.add_paragraph(read_prose("narrator", new.paragraph))
