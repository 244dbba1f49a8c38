import pytest

from storyeval.core.reasoning import final_answer


@pytest.mark.parametrize(
    ("opening", "between", "closing"),
    [
        ("<|think|>", "<|end|><|begin|>assistant<|content|>", ""),
        ("<|thinking|>", "<|/thinking|>", ""),
        ("<|im_start|>think\n", "<|im_start|>answer\n", ""),
        ("```thinking\n", "\n```\n", ""),
        ("<reflection>", "</reflection><output>", "</output>"),
        ("<think>", "</think><|begin_of_box|>", "<|end_of_box|>"),
    ],
)
def test_only_what_follows_finished_reasoning_is_the_answer(opening, between, closing):
    assert final_answer(f"{opening}Perhaps 2.{between}4{closing}") == "4"
    assert final_answer(f"{opening}Perhaps 2.") == ""
