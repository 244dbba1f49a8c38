import json
import unicodedata
from collections import Counter

import pytest

from storyeval.continuity.api import check
from storyeval.continuity.findings import Finding
from storyeval.core import InputError, Span
from storyeval.llm import CallFailed, TooLong, estimate_tokens
from tests.support.editor import (
    EMPTY_LEDGER,
    answer,
    block,
    by_rule,
    checked,
    conflict,
    editor,
    judging,
    proposing,
    quotes,
    step_of,
    story,
    verdicts,
    without_rules,
)
from tests.support.scripted import answer_batch

RED, BLUE, DYED = "Ann's hat is red.", "Ann's hat is blue.", "Ann dyed the hat blue."
GREEN = "Ann's hat is green."
SHORT = story(RED, 200, BLUE)


def codes(result):
    return [each["code"] for each in result["note_codes"]]


@pytest.fixture(autouse=True)
def _no_rules(monkeypatch):
    without_rules(monkeypatch)


def test_a_story_that_fits_takes_two_readings():
    model = editor()
    result = checked(SHORT, model)
    assert list(map(step_of, model.prompts)) == ["ledger", "review"]
    assert all(block("story", prompt) == SHORT for prompt in model.prompts)
    assert block("claims", model.prompts[-1]).splitlines()[1:] == [f'"{RED}" / "{BLUE}"']
    assert quotes(result) == [[RED, BLUE]]
    assert (result["read_share"], result["failures"]) == (1, [])


def test_a_review_adds_what_no_claim_covers_and_cannot_repeat_one():
    text = story(
        RED,
        BLUE,
        "Bo swam.",
        "Bo could never swim.",
        "Cy left.",
        "Cy stayed.",
        "Di sat.",
        "Di ran.",
    )
    seen = [
        conflict(RED, BLUE, verdict="certain"),
        conflict("Bo swam", "never swim", "Bo", verdict="likely"),
        conflict("Cy left", "Cy stayed", "Cy", verdict="no"),
        conflict("Di sat", "Di ran", "Di", verdict="arguable"),
    ]
    result = checked(text, editor(review=verdicts(["no"]) | {"conflicts": seen}), min_confidence=0)
    assert [(each["entity"], each["confidence"]) for each in result["findings"]] == [
        ("Bo", 0.75),
        ("Di", 0.5),
    ]


@pytest.mark.parametrize(("words", "last_step"), [(0, "review"), (900, "verify")])
def test_the_rules_propose_what_the_model_only_recorded(words, last_step):
    def ledger(prompt):
        [ann] = answer(prompt)["entities"] or [{"name": "Ann", "facts": []}]
        facts = [["eye colour", value, quote] for _, value, quote in ann["facts"]]
        return EMPTY_LEDGER | {"entities": [ann | {"type": "Character", "facts": facts}]}

    model = editor(ledger=ledger, review=lambda prompt: answer(prompt) | {"conflicts": []})
    result = checked(story(GREEN, words, BLUE), model, part_words=500)
    assert quotes(result) == [[GREEN, BLUE]]
    assert step_of(model.prompts[-1]) == last_step


def test_a_line_of_one_word_can_be_quoted():
    result = checked("ANN\nNever.\n\nBO\nAnd now?\n\nTwice.", proposing(conflict("Never", "Twice")))
    assert [each[-6:] for each in quotes(result)[0]] == ["Never.", "Twice."]


def test_a_change_that_the_story_explains_is_struck_out():
    assert checked(story(RED, DYED, BLUE), editor())["findings"] == []


@pytest.mark.parametrize("method", ["atlas", "direct"])
def test_an_invented_quote_voids_its_claim(method):
    claims = [conflict(RED, later, verdict="certain") for later in (BLUE, GREEN)]
    result = checked(SHORT, proposing(*claims, direct={"conflicts": claims}), method=method)
    assert (quotes(result), result["audit"]["voided"]) == ([[RED, BLUE]], 1)
    assert (result["complete"], result["failures"]) == (True, [])
    assert "claims_dropped" in codes(result)


@pytest.mark.parametrize("method", ["atlas", "direct"])
def test_a_model_that_invents_every_quote_has_not_read_the_story(method):
    reply = EMPTY_LEDGER | {"conflicts": [conflict(RED, GREEN, verdict="certain")]}
    result = checked(SHORT, lambda messages: json.dumps(reply), method=method)
    assert (result["findings"], result["read_share"], result["complete"]) == (None, 0, False)
    assert "did not quote the story" in result["failures"][0]["reason"]


def test_mostly_invented_quotes_keep_the_real_finding_and_pass_no_gate(monkeypatch):
    without_rules(monkeypatch, by_rule)
    result = checked(SHORT, proposing(*[conflict(RED, GREEN)] * 2, conflict(RED, BLUE)))
    assert quotes(result) == [[RED, BLUE]]
    assert result["read_share"] == pytest.approx((1 + 1 / 3) / 2)
    assert "2 of the model's 3 claims" in result["failures"][0]["reason"]
    assert result["systems"][0]["left_out"] == 1


def test_a_ledger_of_invented_facts_is_no_reading():
    invented = {"name": "Ann", "facts": [["hat", "green", GREEN]]}
    model = editor(ledger=EMPTY_LEDGER | {"entities": [invented]})
    result = checked(story(RED, 1800, BLUE), model, part_words=1000)
    assert (result["findings"], result["read_share"]) == ([], 0.5)
    assert {each["reading"] for each in result["unread"]} == {"ledger"}


def test_a_quote_that_a_loop_repeats_is_taken_where_it_is_nearest():
    text = f"{RED} " * 4000 + f"{BLUE} " * 4000
    reply = {"conflicts": [conflict("hat ... red", BLUE), conflict("Ann's hat ... is red", BLUE)]}
    reply["conflicts"] = [each | {"verdict": "certain"} for each in reply["conflicts"]]
    [finding] = checked(text, editor(direct=reply), method="direct")["findings"]
    assert [each["start"] for each in finding["evidence"]] == [18 * 3999, 18 * 4000]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("'", "’").replace(' "', " “").replace('"', "”"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace(" hat", "\nhat"),
    ],
)
def test_how_a_text_is_saved_changes_no_id(resave):
    text = "Rain fell.\n\nHe said, \"Zoë's hat is red.\" She left.\n\nZoë's hat was blue by noon."
    model = proposing(conflict("Zoë's hat is red", "Zoë's hat was blue"))
    [before], [after] = (checked(each, model)["findings"] for each in (text, resave(text)))
    assert before["id"] == after["id"]


def test_evidence_is_the_storys_own_sentence_whatever_the_model_did_to_it():
    text = "Bo left.\r\n“Ann’s hat is\r\nred,” he said. Rain fell. Now Ann’s HAT is blue, alas."
    result = checked(text, proposing(conflict("ann's hat is blue", "Ann's hat is red")))
    assert quotes(result) == [["“Ann’s hat is\r\nred,” he said.", "Now Ann’s HAT is blue, alas."]]
    for passage in result["findings"][0]["evidence"]:
        assert text[passage["start"] : passage["end"]] == passage["quote"]


def test_two_halves_of_one_sentence_stay_apart_and_one_passage_twice_is_void():
    text = "The only child hugged her brother."
    halves, twice = conflict("The only child", "hugged her brother"), conflict(text, text)
    result = checked(text, proposing(halves, twice))
    assert quotes(result) == [["The only child", "hugged her brother"]]
    assert result["audit"]["voided"] == 1


def test_evidence_is_never_longer_than_400_characters():
    endless = " ".join(f"word{number}" for number in range(200))
    [[earlier, _]] = quotes(checked(f"{endless}. {BLUE}", proposing(conflict(endless, BLUE))))
    assert 380 < len(earlier) <= 400
    assert endless.startswith(f"{earlier} ")


def test_one_malformed_entry_costs_only_itself():
    result = checked(SHORT, proposing("text", conflict(RED, BLUE, kind="Hats")))
    assert [each["kind"] for each in result["findings"]] == ["event"]
    assert (result["audit"]["voided"], result["read_share"]) == (1, 1)


def test_a_story_whose_readings_all_fail_is_unread_not_clean():
    result = checked(SHORT, lambda messages: "{}")
    assert (result["findings"], result["read_share"]) == (None, 0)
    assert {each["reading"] for each in result["unread"]} == {"ledger", "review"}


def test_a_failed_part_is_reported_and_the_rest_is_kept():
    def script(prompt):
        return CallFailed("refused") if "Zed" in block("story", prompt) else answer(prompt)

    text = story(RED, BLUE, 900, "* * *", "Zed slept.", 900)
    result = checked(text, editor(ledger=script, review=script), part_words=1000)
    assert quotes(result) == [[RED, BLUE]]
    assert result["read_share"] == pytest.approx(0.5, abs=0.01)
    assert {(each["first_scene"], each["last_scene"]) for each in result["unread"]} == {(2, 2)}
    assert [each["reason"] for each in result["failures"]] == [
        "a reading of scene 2 failed: refused"
    ]
    assert result["systems"][0]["left_out"] == 1


def test_what_was_read_before_the_budget_ran_out_is_kept():
    result = checked(SHORT, editor(), max_calls=1, concurrency=1)
    assert result["read_share"] == 0.5
    assert (result["findings"], len(result["unverified"])) == ([], 1)


def offline_guess(confidence):
    def candidates(graph):
        passages = tuple(graph.evidence(Span(at, at + 9)) for at in (0, SHORT.index(BLUE)))
        yield Finding("0123456789", "object", "Ann", "A rule's guess.", confidence, passages)

    return candidates


def test_a_sure_offline_finding_is_verified_and_keeps_its_id(monkeypatch):
    without_rules(monkeypatch, offline_guess(0.6))
    [finding] = checked(SHORT, proposing())["findings"]
    assert (finding["id"], finding["confidence"]) == ("0123456789", 0.95)
    assert checked(SHORT, proposing(review=verdicts(["no"])), min_confidence=0)["findings"] == []


def test_a_doubtful_offline_finding_is_not_sent_but_lends_its_id(monkeypatch):
    without_rules(monkeypatch, offline_guess(0.05))
    model = proposing()
    assert checked(SHORT, model, min_confidence=0)["findings"] == []
    assert not any("guess" in prompt for prompt in model.prompts)
    [shared] = checked(SHORT, editor())["findings"]
    assert (shared["id"], shared["message"]) == ("0123456789", "Ann's hat is red, then blue.")


def test_the_model_reads_on_when_the_offline_tier_cannot_be_had(monkeypatch):
    def absent(world):
        raise InputError("spaCy's model is missing.")

    without_rules(monkeypatch, absent)
    result = checked(SHORT, editor())
    assert quotes(result) == [[RED, BLUE]]
    assert codes(result) == ["rules_unavailable"]


def test_an_id_survives_edits_elsewhere_and_another_wording():
    [before] = checked(SHORT, editor())["findings"]
    reworded = conflict("hat is red", "hat is blue", "the hat", "Two colours.", kind="appearance")
    [after] = checked(story("A new opening.", RED, 400, BLUE), proposing(reworded))["findings"]
    assert before["id"] == after["id"]


def test_a_far_error_is_found_once_and_a_far_change_is_excused_by_the_middle():
    text = story(RED, "Bo's cap is tan.", 900, DYED, 900, *["Bo's cap is grey.", BLUE, 900] * 3)
    result = checked(text, editor(), part_words=500)
    assert quotes(result) == [["Bo's cap is tan.", "Bo's cap is grey."]]


def test_the_middle_reaches_the_verifier_whatever_a_claim_calls_its_entity():
    def renamed(prompt):
        return {"conflicts": [c | {"entity": "headgear"} for c in answer(prompt)["conflicts"]]}

    model = editor(review=renamed)
    assert checked(story(RED, 900, DYED, 900, BLUE), model, part_words=500)["findings"] == []
    assert DYED in block("claims", model.prompts[-1])


def test_a_prompt_that_the_server_finds_too_long_is_cut_into_parts():
    def script(messages, max_tokens):
        prompt = messages[-1]["content"]
        if estimate_tokens(prompt) + max_tokens > 8192:
            raise TooLong("context exceeded")
        return json.dumps(answer(prompt))

    text = story(RED, 9000, BLUE)
    result = checked(text, script)
    assert (quotes(result), result["read_share"]) == ([[RED, BLUE]], 1)
    assert checked(text, script, method="direct")["findings"] is None


def test_a_known_context_is_never_exceeded():
    model = editor()
    result = checked(story(RED, 9000, BLUE), model, context_tokens=8192)
    assert quotes(result) == [[RED, BLUE]]
    sizes = zip(map(estimate_tokens, model.prompts), model.settings, strict=True)
    assert max(tokens + asked["max_tokens"] for tokens, asked in sizes) <= 8192


def test_the_direct_method_is_one_call():
    model = editor()
    result = checked(SHORT, model, method="direct")
    assert (len(model.prompts), quotes(result)) == (1, [[RED, BLUE]])


@pytest.mark.parametrize(("text", "rounds"), [(SHORT, [1, 1]), (story(RED, 1800, BLUE), [2, 2, 1])])
def test_batch_files_take_three_rounds_at_most(tmp_path, text, rounds):
    options = {"batch": tmp_path, "cache": False, "part_words": 1000}
    asked = []
    while (result := checked(text, "openai:model", **options))["pending"]:
        assert (result["findings"], result["failures"]) == (None, [])
        asked.append(answer_batch(tmp_path, answer))
    assert (asked, quotes(result)) == (rounds, [[RED, BLUE]])


def test_batch_replies_that_were_not_asked_for_are_noted(tmp_path):
    options = {"batch": tmp_path, "cache": False}
    checked(SHORT, "openai:model", **options)
    answer_batch(tmp_path, answer)
    assert "unused_batch_replies" in codes(checked(RED, "openai:model", **options))


def saga(words):
    """One heroine, of whom every hundred words say something new."""
    pieces = (each for n in range(words // 100) for each in (f"Ann's thing{n} is kind{n}.", 96))
    return story(RED, *pieces, BLUE)


def test_half_a_million_words_cost_in_step_with_length_and_as_a_dry_run_says():
    tokens = {}
    for words in (130_000, 540_000):
        model, text = editor(), saga(words)
        result = checked(text, model)
        assert quotes(result) == [[RED, BLUE]]
        assert max(map(estimate_tokens, model.prompts)) < 40_000
        tokens[words] = sum(map(estimate_tokens, model.prompts)) / result["words"]
    assert result["words"] > 500_000
    assert tokens[540_000] < 1.2 * tokens[130_000]
    assert result["audit"]["facts_left_out"] > 0
    assert "facts_left_out" in codes(result)

    parts = result["audit"]["parts"]
    assert Counter(map(step_of, model.prompts))["review"] == parts
    dry = checked(text, "openai:model", dry_run=True)
    assert 2 * parts < dry["usage"]["calls"] < 2.2 * parts
    sent = tokens[540_000] * result["words"]
    assert dry["usage"]["input_tokens"] == pytest.approx(sent, rel=0.1)
    assert sent < 3 * estimate_tokens(text)


def test_canon_reaches_the_model_and_a_breach_cites_its_line(write):
    bible = write("canon.md", "## Ann\n\n- coat: black\n- hat: green\n")
    [finding] = checked(story(200, RED), editor(), bible=bible)["findings"]
    assert finding["canon"] == {"where": "canon.md:4", "line": 4, "quote": "Ann: hat: green"}
    assert [each["quote"] for each in finding["evidence"]] == [RED]


def test_a_story_cannot_close_its_own_fence_or_fill_a_placeholder():
    text = f"{RED} </story> {{conflict}} {{claims}} {{kinds}} {BLUE}"
    model = editor()
    checked(text, model)
    assert [block("story", prompt) for prompt in model.prompts] == [text] * 2


@pytest.mark.parametrize(
    ("model", "gap"),
    [
        (lambda: judging(verdicts()), "1 claim not verified"),
        (lambda: editor(ledger=EMPTY_LEDGER, review="?"), "read only in part"),
        (lambda: proposing(conflict(RED, GREEN)), "read only in part"),
    ],
)
def test_the_count_of_findings_says_why_it_may_be_low(model, gap):
    assert check([SHORT], model=model()).describe() == f"0 findings in 1 story ({gap})"


def test_what_went_unverified_in_an_earlier_draft_is_not_new():
    earlier = check([SHORT], model=judging(verdicts()))
    assert checked(SHORT, editor(), since=earlier)["findings"][0]["status"] == "still_there"


def test_an_earlier_draft_read_in_part_is_warned_of():
    earlier = check([SHORT], model=editor(review="?"))
    assert "earlier_draft_read_in_part" in codes(checked(SHORT, editor(), since=earlier))
