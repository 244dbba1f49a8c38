import pytest

from storyeval import Story, generate, judge
from storyeval.llm.replies import without_thinking
from storyeval.pipeline.confounds import find_confounds

FORMATS = [
    ("<think>", "</think>", ""),
    ("<think>", "</think>\n<answer>", "</answer>"),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("<thought>", "</thought>", ""),
    ("<reasoning>", "</reasoning>", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]\n<|end|>"),
    ("analysis", "assistantfinal", ""),
    (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
]
each_format = pytest.mark.parametrize(("opening", "closing", "ending"), FORMATS)
STORY = "Nell found the lantern at dawn, and told nobody."
DRAFT = 'Draft {"coherence": {"score": 2}}, or better.'


def scores(reply):
    result = judge([STORY], model=lambda messages: reply, rubric="hanna", criteria=["coherence"])
    return [row["score"] for row in result.ratings]


@each_format
def test_a_draft_score_is_never_the_verdict(opening, closing, ending):
    assert scores(f"{opening}{DRAFT}{closing}Score: 4{ending}") == [4]
    assert scores(f"{opening}{DRAFT}{closing}I'm sorry, but I can't help with that.{ending}") == []
    assert scores(f"{opening}{DRAFT}") == []


@each_format
def test_planning_is_never_saved_as_the_story_and_inspect_finds_it(opening, closing, ending):
    reply = f"{opening}Plan: a girl, a secret.{closing}{STORY}{ending}"
    assert [s.text for s in generate(["A lantern."], model=lambda messages: reply).corpus] == [
        STORY
    ]
    assert "leaked_reasoning" in [each.kind for each in find_confounds([Story("s", reply)])]


@pytest.mark.parametrize(
    "prose",
    [
        "She ran. <thought>Faster</thought>, she told herself.",
        "Analysis was her trade. Her assistant finally left.",
        "Thinking...\nShe had always been good at that.",
        '{"reason": "It leaks [/THINK] and assistantfinal.", "score": 1}',
    ],
)
def test_what_only_resembles_reasoning_is_kept(prose):
    assert without_thinking(prose) == prose
