"""The loop: narrate a step, commit what was told, move the goal on, and at last end the story."""

from functools import partial
from typing import Any

from pydantic import Field

from storyeval.generators.context import GenerationContext, StoryFailed, as_prose, read_json
from storyeval.generators.magnet.actor import CharacterTurn, take_turn
from storyeval.generators.magnet.state import MagnetOptions, Stage
from storyeval.generators.manuscript import Manuscript
from storyeval.generators.system import AgentReply, Text
from storyeval.generators.templates import as_list, worded
from storyeval.llm import fenced
from storyeval.text.words import count_words

WORDS_PER_STEP = 80

_PARAGRAPHS_SEEN = 3
_PARAGRAPHS_BEFORE_ENDING = 8
_ENDING_WORDS = 100
_TEMPERATURE = 0.35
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


def write(desk: GenerationContext, options: MagnetOptions) -> Manuscript:
    stage = Stage(desk, options)
    timeline: list[dict[str, Any]] = []
    desk.keep("timeline", timeline)
    if options.preferences:
        desk.keep("pairs", stage.pairs)
    idle = 0
    while True:
        stage.step += 1
        stage.world.set("turn", stage.step)
        turns = desk.gather(partial(take_turn, stage), stage.cast)
        stage.pairs += [turn.pair for turn in turns if turn.pair]
        accepted = [turn for turn in turns if turn.accepted]
        idle = 0 if accepted else idle + 1
        if idle == _MAX_IDLE_STEPS or (idle == stage.step == options.steps):
            raise StoryFailed(f"critic: every action was rejected for {idle} steps running")
        reached = bool(accepted) and _commit(stage, _narrate(stage, accepted), timeline)
        if _is_long_enough(stage):
            break
        if why := _why_change_goal(stage, reached):
            _change_goal(stage, why)
    words = _ending_words(desk)
    prompt = worded("magnet.ending", **stage.shown(_PARAGRAPHS_BEFORE_ENDING), words=words)
    stage.tell(desk.write("narrator", prompt, words, temperature=_TEMPERATURE))
    desk.keep("world.graphml", stage.world.to_graphml())
    return Manuscript.of(stage.passages)


def _ending_words(desk: GenerationContext) -> int:
    return max(1, min(_ENDING_WORDS, desk.words // 4))


def _is_long_enough(stage: Stage) -> bool:
    if stage.options.steps is not None:
        return stage.step >= stage.options.steps
    told = sum(count_words(passage.text) for passage in stage.passages)
    return told > 0 and told + _ending_words(stage.desk) + WORDS_PER_STEP / 2 >= stage.desk.words


def _narrate(stage: Stage, turns: list[CharacterTurn]) -> list[CharacterTurn]:
    """Add the next paragraph, and return the turns that it tells."""

    def among_those_offered(reply: str) -> _Narration:
        narration = read_json(reply, _Narration)
        if not all(1 <= number <= len(turns) for number in narration.included_indices):
            raise ValueError(f"included_indices must be numbers from 1 to {len(turns)}")
        return narration

    actions = (f"{n}. {turn.character}: {turn.proposal.action}" for n, turn in enumerate(turns, 1))
    prompt = worded(
        "magnet.narrate",
        **stage.shown(_PARAGRAPHS_SEEN),
        actions=fenced("actions", "\n".join(actions)),
        length=worded("magnet.later" if stage.passages else "magnet.opening"),
    )
    told = stage.desk.ask_parsed("narrator", prompt, among_those_offered, temperature=_TEMPERATURE)
    stage.tell(as_prose("narrator", told.paragraph))
    return [turns[number - 1] for number in dict.fromkeys(told.included_indices)]


def _commit(stage: Stage, turns: list[CharacterTurn], timeline: list[dict[str, Any]]) -> bool:
    """Apply the changes, up to the first action that reaches the goal. Says whether one did."""
    for turn in turns:
        updates = turn.criticism.world_updates if stage.options.world else {}
        if refused := stage.world.update(updates):
            stage.desk.log("protected keys kept", keys=refused)
        timeline.append(
            {
                "step": stage.step,
                "character": turn.character,
                "action": turn.proposal.action,
                "updates": {key: value for key, value in updates.items() if key not in refused},
                "goal_reached": turn.criticism.goal_reached,
            }
        )
        if turn.criticism.goal_reached:
            return True
    return False


def _why_change_goal(stage: Stage, reached: bool) -> str | None:
    shift, refresh = stage.options.shift, stage.options.refresh
    if shift and stage.step % shift == 0:
        return "shifted"
    if reached:
        return "completed"
    return "stalled" if refresh and stage.step - stage.goal_set_at >= refresh else None


def _change_goal(stage: Stage, why: str) -> None:
    domains = fenced("domains", as_list([stage.goals[0], *stage.domains]))
    reason = worded(f"magnet.why.{why}", domains=domains)
    prompt = worded("magnet.new-goal", **stage.shown(_PARAGRAPHS_SEEN), why=reason)
    new = stage.desk.ask_json("narrator", prompt, _NewGoal, temperature=_TEMPERATURE)
    stage.desk.log(f"goal {why}", turn=stage.step, goal=new.goal, domain=new.domain)
    stage.domains.append(new.domain)
    stage.set_goal(new.goal)
    stage.tell(as_prose("narrator", new.paragraph))
