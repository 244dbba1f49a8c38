"""The model's study of labelled cases, and the rubric that comes of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from storyeval.core.resources import packaged_toml
from storyeval.judges.passages import Subject
from storyeval.judges.questions import wording as judge_wording
from storyeval.judges.rubric import Rubric
from storyeval.llm import (
    Model,
    Pending,
    Reply,
    estimate_tokens,
    fenced,
    fill,
    final_json,
    object_schema,
)
from storyeval.llm.messages import encodable
from storyeval.validation.agreement import PairedLabels
from storyeval.validation.human import CLASSES, YES_NO, HumanRatings
from storyeval.validation.tuning.trial import Trial

GUIDANCE_WORDS = 250
GUIDANCE_WORDS_PER_CRITERION = 25
MAX_LESSON_TOKENS = 48_000
MAX_EXAMPLE_WORDS = 2000

_EXPECTED_REPLY_TOKENS = 1500
_REPLY = object_schema({"analysis": {"type": "string"}, "guidance": {"type": "string"}})


@cache
def wording() -> dict[str, str]:
    return packaged_toml("storyeval.validation.tuning", "prompts/study.toml")


def write_guidance(model: Model, rubric: Rubric, trial: Trial) -> str:
    """Cases that do not fit in one call are studied in turn, each call revising the guidance."""
    words = GUIDANCE_WORDS + GUIDANCE_WORDS_PER_CRITERION * (len(rubric.criteria) - 1)
    room = MAX_LESSON_TOKENS
    if model.context_tokens is not None:
        # Half, since the instructions take room too and our count of tokens is rough.
        room = min(room, (model.context_tokens - _EXPECTED_REPLY_TOKENS) // 2)

    def read(reply: Reply) -> str:
        guidance = final_json(reply.text).get("guidance")
        # Models count words badly, so only a plain excess is sent back.
        if not isinstance(guidance, str) or not 0 < len(guidance.split()) <= 2 * words:
            raise ValueError(f'"guidance" must be a text of at most {words} words')
        return encodable(guidance.strip())

    guidance = ""
    for positions in _lessons(rubric, trial, room):
        prompt = fill(
            wording()["study"],
            instructions=fenced("instructions", rubric.instructions),
            criteria="\n".join(f"- {each.name}: {each.question}" for each in rubric.criteria),
            earlier=guidance and fill(wording()["earlier"], guidance=fenced("guidance", guidance)),
            cases=_cases(rubric, trial, positions, with_judge=True),
            counts="\n".join(_counts(each, positions) for each in trial.labels),
            words=words,
            close=wording()["close_pairs" if rubric.kind == "pairwise" else "close_ratings"],
        )
        try:
            guidance = model.ask_parsed(
                prompt, read, schema=_REPLY, expected_tokens=_EXPECTED_REPLY_TOKENS
            )
        except Pending:
            if not trial.result.dry_run:
                raise
            guidance = "filler " * words  # The later calls can then be counted too.
    return guidance


def with_guidance(rubric: Rubric, guidance: str) -> Rubric:
    renamed = rubric.model_copy(update={"name": f"{rubric.name}-tuned"})
    return _extended(renamed, fill(wording()["guidance"], guidance=guidance))


def with_examples(rubric: Rubric, trial: Trial, positions: Sequence[int]) -> Rubric:
    cases = _cases(rubric, trial, sorted(positions), with_judge=False)
    return _extended(rubric, fill(wording()["examples"], cases=cases))


def _extended(rubric: Rubric, text: str) -> Rubric:
    return rubric.model_copy(update={"instructions": f"{rubric.instructions}\n\n{text}"})


def choose_examples(trial: Trial, count: int) -> list[int]:
    """The judge's worst misses that are short enough, each from another prompt.

    People's mean is the measure, so a pair on which they all agreed comes before a divided one.
    """
    misses = np.nansum([np.abs(each.values - each.human.mean) for each in trial.labels], axis=0)
    chosen: dict[int, int] = {}
    room = MAX_EXAMPLE_WORDS
    for position in np.argsort(-misses, kind="stable"):
        item = trial.split.items[position]
        words = sum(subject.words for subject in item.subjects)
        if len(chosen) < count and item.unit not in chosen and words <= room:
            chosen[item.unit] = int(position)
            room -= words
    return list(chosen.values())


def _lessons(rubric: Rubric, trial: Trial, room: int) -> Iterator[list[int]]:
    lesson: list[int] = []
    for position in range(len(trial.split.items)):
        longer = _cases(rubric, trial, [*lesson, position], with_judge=True)
        if lesson and estimate_tokens(longer) > room:
            yield lesson
            lesson = []
        lesson.append(position)
    yield lesson


def _cases(rubric: Rubric, trial: Trial, positions: Sequence[int], *, with_judge: bool) -> str:
    """Each text once, as the judge sees it and without its system's name, then its labels."""
    items, blocks = trial.split.items, []
    user_turn = judge_wording()["user_turn"] if rubric.show_user_turns else None
    numbers: dict[Subject, int] = {}
    for prompt, group in groupby(positions, key=lambda at: items[at].subjects[0].story.prompt):
        if rubric.show_prompt and prompt:
            blocks.append(f"{wording()['prompt']}\n{fenced('prompt', prompt)}")
        for position in group:
            subjects = items[position].subjects
            for subject in (each for each in subjects if each not in numbers):
                numbers[subject] = len(numbers) + 1
                heading = fill(wording()["text"], number=numbers[subject], words=subject.words)
                blocks.append(f"{heading}\n{fenced('text', subject.parts(1)[0].shown(user_turn))}")
            shown = [numbers[subject] for subject in subjects]
            blocks += [
                _case(trial, position, human, shown, with_judge)
                for human in trial.split.humans
                if human.sizes[position]
            ]
    return "\n\n".join(blocks)


def _case(
    trial: Trial, position: int, human: HumanRatings, shown: Sequence[int], with_judge: bool
) -> str:
    def name(value: float) -> str:
        if human.are_pairs:
            return "the same" if value == 0.5 else f"text {shown[0 if value else 1]}"
        is_answer = human.scale == YES_NO and value in CLASSES
        return ("no", "partially", "yes")[round(2 * value)] if is_answer else f"{value:g}"

    tally = Counter(map(name, sorted(human.value[human.item == position])))
    labels = ", ".join(f"{label} (from {count})" for label, count in tally.most_common())
    kind = "pair" if human.are_pairs else "story"
    lines = [
        fill(wording()[kind], left=shown[0], right=shown[-1], criterion=human.criterion),
        fill(wording()["people"], labels=labels),
    ]
    if with_judge and (answer := trial.answer(position, human)):
        if human.is_nominal:
            outcome = "right" if answer.value == human.majority[position] else "WRONG"
        else:
            outcome = f"{answer.value - human.mean[position]:+.1f} from their mean"
        lines.append(fill(wording()["judge"], label=name(answer.value), outcome=outcome))
        # The reasons for right answers teach little, and would double the length.
        if answer.reason and outcome != "right":
            left, right = (shown[-1], shown[0]) if answer.is_swapped else (shown[0], shown[-1])
            said = fill(wording()[f"reason_{kind}"], left=left, right=right)
            lines.append(f"{said}\n{fenced('reason', answer.reason)}")
    return " ".join(lines)


def _counts(labels: PairedLabels, positions: Sequence[int]) -> str:
    """What a model cannot count for itself over a long prompt."""
    human = labels.human
    rows = [at for at in positions if labels.shared[at]]
    if not rows:
        return ""
    if human.are_pairs:
        majority, longer = human.majority[rows], human.length[rows]
        decided = majority != 0.5
        return fill(
            wording()["count_pairs"],
            criterion=human.criterion,
            cases=len(rows),
            right=(labels.values[rows] == majority).sum(),
            longer=(decided & (majority == longer)).sum(),
            shorter=(decided & (majority == 1 - longer)).sum(),
            ties=(~decided).sum(),
        )
    figures = {
        f"{who}{suffix}": f"{statistic(values[rows]):.2f}"
        for who, values in (("people", human.mean), ("judge", labels.values))
        for suffix, statistic in (("", np.mean), ("_spread", np.std))
    }
    return fill(wording()["count_ratings"], criterion=human.criterion, **figures)
