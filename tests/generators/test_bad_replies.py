"""Whatever one agent replies, a story is finished or fails with a reason."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyeval.core.files import to_json
from storyeval.generators.collab import cleaned
from storyeval.generators.export.backtranslation import cut
from storyeval.generators.recall import recall
from tests.generators.troupe import PROMPT, Troupe, agent_of, run
from tests.gym.spoilt import DEEP, LONG, spoilt

SYSTEMS = [
    *("storywriter:compress=generic", "storywriter:outline=off", "plan", "two-stage"),
    *(
        "magnet:steps=2:memory=1:refresh=1",
        "magnet:steps=1:preferences",
        "ibsen",
        "collab:retries=1",
    ),
]


@pytest.mark.parametrize("system", SYSTEMS)
def test_no_reply_raises(system):
    usual = Troupe()
    run(system, usual, words=60)
    asked = {agent_of(prompt): prompt for prompt in usual.prompts}

    @settings(max_examples=8)
    @given(st.sampled_from(sorted(asked)), st.data())
    def attempt(agent, data):
        reply = data.draw(spoilt(usual.answer(asked[agent])))
        model = Troupe(**{agent: reply})
        result = run(system, model, words=60)
        assert result.story or result.failures
        to_json(result.trace())

    attempt()


@given(
    spoilt(
        dict.fromkeys(
            ["exposition", "rising_action", "climax", "falling_action", "resolution"], "***"
        )
    )
)
def test_a_split_is_read_or_refused(reply):
    with pytest.raises(ValueError, match=r"\w"):
        cut("She woke.\n\n***", reply)


@pytest.mark.parametrize("reply", LONG, ids=lambda reply: reply[:6])
def test_a_long_run_of_marks_is_cleaned(reply):
    assert cleaned(f"She woke.\n{reply}", "").startswith("She woke.")


def test_a_world_nested_without_end_fails_its_story():
    deep = '{"revise": false, "goal_reached": false, "world_updates": {"a": %s}}'
    assert "critic: unusable" in run("magnet", Troupe(critic=deep % DEEP)).failures[0].reason
    given = run("magnet", Troupe(), {"prompt": PROMPT, "magnet": "[" * 5000})
    assert "not JSON" in given.failures[0].reason


def test_memories_with_no_words_are_recalled_by_recency():
    assert recall(["!", "?"], ".", 1) == ["?"]
