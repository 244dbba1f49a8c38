import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest

from storyeval import judge
from storyeval.core import InputError
from storyeval.llm import CallFailed, ModelSpec, Pending, Stopped, batch, open_session
from storyeval.llm.thinking import THINKING_TOKENS
from tests.support.scripted import answer_batch, batch_requests, body_of, output_line

MODEL = "openai:gpt-4.1"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "batch"


def run(folder, work=lambda model, item: model.ask(item).text, items="abc", model=MODEL, **options):
    with open_session(batch=folder, **options) as session:
        speaker = session.model(model)
        return session.map(lambda item: work(speaker, item), items), session


def by_prompt(folder):
    return {
        body_of(request)["messages"][0]["content"]: request for request in batch_requests(folder)
    }


def test_requests_are_openai_batch_input_with_ids_that_never_change(folder):
    run(folder, items="aa")
    assert batch_requests(folder) == [
        {
            "custom_id": "bb7afa4321c82b86ccfc62109be707fa",
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": {
                "model": "gpt-4.1",
                "messages": [{"role": "user", "content": "a"}],
                "max_completion_tokens": 4096,
                "temperature": 0,
            },
        }
    ]


@pytest.mark.parametrize(
    ("model", "is_sent"),
    [
        ("openai:gpt-5-mini", False),
        ("openai:o3", False),
        ("anthropic:claude-opus-4-7", False),
        (ModelSpec(model="openai:gpt-4.1", omit=["temperature"]), False),
        (ModelSpec(model="openai:gpt-5.1", temperature=0.2), True),
    ],
)
def test_a_temperature_that_may_be_refused_is_not_exported(folder, model, is_sent):
    run(folder, items="a", model=model)
    assert ("temperature" in body_of(batch_requests(folder)[0])) is is_sent


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("openai:o3", set()),
        ("openai:gpt-4.1", {"top_p", "logprobs", "top_logprobs"}),
        (ModelSpec("openai:o3", parameters={"top_p": 1}), {"top_p"}),
    ],
)
def test_nor_are_other_sampling_parameters_unless_the_user_set_them(folder, model, sent):
    asking = {"logprobs": True, "parameters": {"top_p": 0.9}}
    run(folder, lambda model, item: model.ask(item, **asking), "a", model)
    assert batch_requests(folder)[0]["body"].keys() & {"top_p", "logprobs", "top_logprobs"} == sent


def test_a_method_of_several_rounds_survives_an_overwritten_output_file(folder):
    def chain(model, text):
        for _ in range(3):
            text = model.ask(text).text
        return text

    for _ in range(3):
        outcomes, session = run(folder, chain)
        assert session.pending == 3
        (folder / "output-0.jsonl").unlink(missing_ok=True)
        answer_batch(folder, lambda prompt: prompt + "!")
    outcomes, session = run(folder, chain)
    assert (outcomes, session.pending, batch_requests(folder)) == (["a!!!", "b!!!", "c!!!"], 0, [])


def test_replies_join_by_id_and_missing_and_unknown_ones_are_reported(folder, write):
    run(folder)
    asked = by_prompt(folder)
    stray = output_line(asked["a"] | {"custom_id": "stray"}, "?")
    write("batch/out.jsonl", [output_line(asked["c"], "C"), stray, output_line(asked["a"], "A")])
    (a, b, c), session = run(folder)
    assert (a, type(b), c, session.pending, list(by_prompt(folder))) == (
        "A",
        Pending,
        "C",
        1,
        ["b"],
    )
    assert session.notes[0].code == "unused_batch_replies"
    assert "stray" in session.notes[0]


def test_an_open_session_has_notes_on_the_folder_but_a_stage_and_a_replay_have_none(folder, write):
    run(folder)
    write("batch/out.jsonl", [output_line(by_prompt(folder)["a"], "A")])
    with open_session(batch=folder) as session:
        assert [note.code for note in session.notes] == ["unused_batch_replies"]
        assert session.stage().notes == []
        session.model(MODEL).ask("a")
        assert session.notes == []
    with open_session(replay=folder) as session:
        assert session.notes == []


def test_both_shapes_of_error_fail_are_listed_again_and_yield_to_a_later_answer(folder, write):
    run(folder)
    a, b, c = (by_prompt(folder)[name]["custom_id"] for name in "abc")
    refusal = {"status_code": 400, "body": {"error": {"message": "Bad max_tokens", "code": None}}}
    expired = {"code": "batch_expired", "message": "Too late"}
    lines = [{"custom_id": each, "response": refusal, "error": None} for each in (a, b)]
    write("batch/z-errors.jsonl", [*lines, {"custom_id": c, "response": None, "error": expired}])
    outcomes, session = run(folder)
    assert all(isinstance(outcome, CallFailed) for outcome in outcomes)
    assert "Too late" in outcomes[2].reason
    assert session.notes[0].code == "batch_errors"
    assert "(2): Bad max_tokens" in session.notes[0]
    assert answer_batch(folder, str.upper) == 3
    assert run(folder)[0] == ["A", "B", "C"]


def test_an_unusable_reply_is_repaired_then_failed_and_offered_again(folder):
    def count(model, item):
        return model.ask_parsed(item, lambda reply: int(reply.text))

    seen = []
    for reply in ("many", "lots", "7", None):
        (outcome,), session = run(folder, count, "a")
        seen.append((getattr(outcome, "kind", outcome), session.pending))
        assert answer_batch(folder, lambda prompt, reply=reply: reply) == bool(reply)
    assert [pending for _, pending in seen] == [1, 1, 0, 0]
    assert [outcome for outcome, _ in seen[2:]] == ["invalid", 7]


def test_duplicate_ids_are_rejected_but_a_copy_of_a_file_is_harmless(folder, write):
    run(folder, items="a")
    (request,) = batch_requests(folder)
    write("batch/sent.jsonl", [request])
    for name in ("one", "copy"):
        write(f"batch/{name}.jsonl", [output_line(request, "A")])
    assert run(folder, items="a")[0] == ["A"]
    for lines in ([output_line(request, "B")], [output_line(request, "A")] * 2):
        write("batch/two.jsonl", lines)
        with pytest.raises(InputError, match=r"two.jsonl, line \d: custom_id .* already answered"):
            run(folder)


@pytest.mark.parametrize(
    "line", ['{"custom_id": "a", "resp', '{"custom_id": "a"}', '["custom_id"]']
)
def test_a_file_that_is_not_batch_output_is_named_with_its_line(folder, write, line):
    write("batch/out.jsonl", f"\n{line}\n")
    with pytest.raises(InputError, match=r"out\.jsonl, line 2"):
        run(folder)


def test_other_files_may_share_the_folder(folder, write):
    write("batch/stories.jsonl", [{"text": "A story."}])
    write("batch/story.txt", "A café.".encode("cp1252"))
    run(folder)
    write("batch/file-x1", [output_line(by_prompt(folder)["a"], "A")])
    assert run(folder)[0][0] == "A"


def test_output_saved_over_the_requests_is_read_and_kept(folder, write):
    run(folder)
    saved = json.dumps(output_line(by_prompt(folder)["a"], "A")).encode("utf-16")
    file = write("batch/requests.jsonl", saved)
    assert run(folder)[0][0] == "A"
    assert file.read_bytes() == saved


def test_output_added_to_the_end_of_the_requests_is_read_and_kept(folder, write):
    run(folder)
    both = [*batch_requests(folder), output_line(by_prompt(folder)["a"], "A")]
    saved = write("batch/requests.jsonl", both).read_bytes()
    assert run(folder)[0][0] == "A"
    assert (folder / "requests.jsonl").read_bytes() == saved


@pytest.mark.parametrize("row", [{"text": "A story."}, {"custom_id": "mine", "body": {}}])
def test_a_users_own_file_with_our_name_is_never_replaced_or_removed(folder, write, row):
    files = [write(f"batch/requests{number}.jsonl", [row]) for number in ("", "-7")]
    run(folder)
    assert [json.loads(file.read_text()) for file in files] == [row] * 2
    assert len((folder / "requests-2.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_folder_as_it_was(folder, monkeypatch, fault):
    run(folder)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    monkeypatch.setattr("os.fsync", Mock(side_effect=fault))
    with pytest.raises((InputError, KeyboardInterrupt)):
        run(folder, items="xyz")
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_files_are_split_by_model_count_and_bytes(folder, monkeypatch):
    monkeypatch.setattr(batch, "MAX_FILE_REQUESTS", 3)
    monkeypatch.setattr(batch, "MAX_FILE_BYTES", 2000)
    with open_session(batch=folder) as session:
        session.map(session.model("vllm:many").ask, "abcd")
        session.map(session.model("vllm:long").ask, [letter * 200 for letter in "éü"])
    files = [file.read_text().splitlines() for file in sorted(folder.iterdir())]
    assert sorted(map(len, files)) == [1, 1, 1, 3]
    assert all(len({json.loads(line)["body"]["model"] for line in file}) == 1 for file in files)


def test_caps_hold_for_requests_written(folder):
    outcomes, session = run(folder, max_calls=2)
    assert (len(batch_requests(folder)), session.pending, session.is_unfinished) == (2, 2, True)
    assert sum(isinstance(outcome, Stopped) for outcome in outcomes) == 1


def test_a_replay_and_a_dry_run_write_nothing(folder, tmp_path):
    run(folder, items="ab", cache=False)
    answer_batch(folder, str.upper)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    outcomes, _ = run(None, replay=folder, cache=tmp_path / "unused")
    _, dry = run(folder, dry_run=True)
    assert (outcomes[:2], dry.usage.calls) == (["A", "B"], 1)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert list(tmp_path.iterdir()) == [folder]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "judge.toml").write_text(f'model = "{MODEL}"')
    run("~/batch", model="~/judge.toml", cache="~/replies")
    assert len(batch_requests(tmp_path / "batch")) == 3
    assert not (tmp_path / "~").exists()


def test_anthropics_requests_are_in_its_own_form(folder):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "a"}]
    spec = ModelSpec("anthropic:claude-sonnet-5", parameters={"seed": 1, "stop": "END"})
    for _ in range(2):
        run(folder, lambda model, item: model.ask(chat, logprobs=True), "a", spec)
    (request,) = batch_requests(folder)
    assert list(request) == ["custom_id", "params"]
    assert request["params"] == {
        "model": "claude-sonnet-5",
        "system": "Be brief.",
        "messages": chat[1:],
        "max_tokens": 4096 + THINKING_TOKENS,
        "stop_sequences": ["END"],
    }


def test_anthropics_results_are_read_beside_output_in_openais_form(folder, write):
    def succeeded(stop_reason):
        content = [{"type": "thinking", "thinking": "2?"}, {"type": "text", "text": "4"}]
        usage = {"input_tokens": 20, "cache_read_input_tokens": 200, "output_tokens": 9}
        message = {"content": content, "stop_reason": stop_reason, "usage": usage}
        return {"type": "succeeded", "message": message}

    error = {"type": "error", "error": {"type": "invalid_request_error", "message": "Bad field"}}
    results = {
        "a": succeeded("end_turn"),
        "b": succeeded("max_tokens"),
        "c": succeeded("refusal"),
        "d": {"type": "errored", "error": error},
        "e": {"type": "expired"},
    }
    run(folder, items="abcdef", model="anthropic:m")
    asked = by_prompt(folder)
    lines = [{"custom_id": asked[k]["custom_id"], "result": each} for k, each in results.items()]
    write("batch/results.jsonl", [*lines, output_line(asked["f"], "F")])
    (a, b, c, d, e, f), session = run(folder, items="abcdef", model="anthropic:m")
    assert (a, b.kind, c.kind, f) == ("4", "cut_off", "refused", "F")
    assert ("Bad field" in d.reason, "expired" in e.reason) == (True, True)
    assert (sorted(by_prompt(folder)), session.usage.cached_input_tokens) == (list("bcde"), 400)


@pytest.mark.parametrize("source", ["batch", "cache"])
def test_what_was_paid_for_in_format_1_answers_though_requests_have_gained_fields(tmp_path, source):
    kept = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "batch-v1", tmp_path / "kept")
    models = ["openai:gpt-5", "anthropic:claude-sonnet-5", "openrouter:maker/m"]
    options = {"rubric": "hanna", "criteria": ["coherence"], "max_calls": 0}
    options[source] = kept / "batch" if source == "batch" else kept
    result = judge(kept / "stories.jsonl", model=models, **options)
    assert [row["score"] for row in result.ratings] == [4, 4, 4]
