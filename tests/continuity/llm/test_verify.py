import pytest

from storyeval.llm import CallFailed, ModelSpec
from tests.support.editor import (
    answer,
    block,
    checked,
    editor,
    judging,
    step_of,
    story,
    verdicts,
    without_rules,
)
from tests.support.scripted import answer_batch

SHORT = story("Ann's hat is red.", 200, "Ann's hat is blue.")
THREE = story(*(f"{name}'s hat is {c}." for name in ("Al", "Bo", "Cy") for c in ("red", "tan")))


@pytest.fixture(autouse=True)
def _no_rules(monkeypatch):
    without_rules(monkeypatch)


@pytest.mark.parametrize(
    "reply",
    [
        CallFailed("the server is down"),
        "They all look right to me.",
        {"verdicts": []},
        {"verdicts": [{"number": 7, "verdict": "certain"}]},
        {"verdicts": [{"number": 1, "verdict": "yes"}]},
        {"verdicts": [{"number": 1, "verdict": "certain"}, {"number": 1, "verdict": "no"}]},
    ],
)
def test_a_claim_with_no_sound_verdict_is_listed_apart(reply):
    result = checked(SHORT, judging(reply), min_confidence=0)
    assert result["findings"] == []
    assert [each["confidence"] for each in result["unverified"]] == [None]
    assert "1 claim went unverified" in result["failures"][-1]["reason"]
    assert result["systems"][0]["findings_per_10k"] is None


def test_verdicts_set_the_confidence():
    model = judging(verdicts(["certain"], ["Likely"], ["arguable"]))
    result = checked(THREE, model)
    assert [each["confidence"] for each in result["findings"]] == [0.95, 0.75, 0.6]
    stricter = checked(THREE, model, min_confidence=0.7)
    assert (len(stricter["findings"]), stricter["doubtful"]) == (2, 1)


@pytest.mark.parametrize(
    ("entries", "kept"),
    [
        ([["certain", 2], ["certain"]], ["Bo"]),
        ([["likely", 2], ["likely", 1]], ["Al"]),
        ([["certain", 2], ["arguable"]], ["Al"]),
        ([["certain", 2], ["no"]], ["Al"]),
        ([["certain", 1], ["certain", 9]], ["Al", "Bo"]),
        ([["certain", "none"], ["certain", ""]], ["Al", "Bo"]),
    ],
)
def test_claims_on_one_slip_leave_its_surest(entries, kept):
    text = story(*(f"{name}'s hat is {c}." for name in ("Al", "Bo") for c in ("red", "tan")))
    result = checked(text, judging(verdicts(*entries)))
    assert [each["entity"] for each in result["findings"]] == kept


def entities(result, key):
    return [each["entity"] for each in result[key]]


def skipping(name):
    """A model that gives no verdict on this person."""

    def script(prompt):
        reply = answer(prompt)
        if step_of(prompt) != "ledger":
            claims = block("claims", prompt)
            is_skipped = lambda each: f"{each['number']}. {name}" in claims  # noqa: E731
            reply["verdicts"] = [each for each in reply["verdicts"] if not is_skipped(each)]
        return reply

    return script


def test_verdicts_numbered_from_zero_confirm_nothing():
    shifted = [{"number": n, "verdict": v} for n, v in enumerate(["no", "certain", "no"])]
    result = checked(THREE, judging({"verdicts": shifted}))
    assert (result["findings"], entities(result, "unverified")) == ([], ["Al", "Bo", "Cy"])


def test_skipped_claims_are_put_again_on_their_own():
    replies = iter([skipping("Bo"), answer])
    model = judging(lambda prompt: next(replies)(prompt))
    result = checked(THREE, model)
    assert (entities(result, "findings"), result["complete"]) == (["Al", "Bo", "Cy"], True)
    assert block("claims", model.prompts[-1]).count("In scene") == 2


def test_a_claim_skipped_again_is_unverified_and_the_next_run_asks_for_it_alone(tmp_path):
    def run(model):
        return checked(THREE, ModelSpec(model="editor", function=model), cache=tmp_path)

    first, model = run(judging(skipping("Bo"))), editor()
    assert (entities(first, "findings"), entities(first, "unverified")) == (["Al", "Cy"], ["Bo"])
    assert entities(run(model), "findings") == ["Al", "Bo", "Cy"]
    assert len(model.prompts) == 1


def test_a_batch_retries_a_skipped_claim_until_it_is_judged(tmp_path):
    def run():
        return checked(THREE, "openai:model", batch=tmp_path, cache=False)

    while (result := run())["pending"]:
        answer_batch(tmp_path, skipping("Bo"))
    assert (entities(result, "findings"), entities(result, "unverified")) == (["Al", "Cy"], ["Bo"])
    assert answer_batch(tmp_path, answer) == 1
    assert (entities(run(), "findings"), run()["failures"]) == (["Al", "Bo", "Cy"], [])
