"""A reply is paid for once, and answers only for the weights that gave it."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from storyeval.llm import open_session
from storyeval.llm.backends.local import Local
from tests.support.loopback import FAULTS, Loopback


def ask(server, prompts="a", model="vllm:m", asking=None, **options):
    with open_session(base_url=server.url, **options) as session:
        speaker = session.model(model)
        replies = session.map(lambda prompt: speaker.ask(prompt, **asking or {}), prompts)
    return [reply.text for reply in replies]


def test_processes_and_threads_on_one_cache_pay_once_for_each_request(tmp_path):
    program = (
        "import sys; from storyeval.llm import open_session\n"
        "with open_session(base_url=sys.argv[1], cache=sys.argv[2]) as session:\n"
        "    session.map(session.model('vllm:m').ask, 'abcdefgh')"
    )
    asked = threading.Event()
    with Loopback(str.upper, screen=lambda body: asked.set() or time.sleep(0.5)) as server:
        command = [sys.executable, "-c", program, server.url, tmp_path]
        with subprocess.Popen(command):
            assert asked.wait(120)
            with ThreadPoolExecutor() as threads:
                runs = list(threads.map(lambda _: ask(server, "abcxyz", cache=tmp_path), "12"))
    assert runs == [list("ABCXYZ")] * 2
    assert len(server.bodies) == len("abcdefghxyz")
    assert [file.name for file in tmp_path.glob("*.lock")] == ["replies.sqlite.lock"]


def listing(owner, **fields):
    return {
        "/v1/models": {"data": [{"id": "m", "owned_by": owner, "created": time.time(), **fields}]}
    }


SERVERS = {
    "vllm": lambda weights: listing("vllm", root=f"/models/{weights}"),
    "llamacpp": lambda weights: listing("llamacpp") | {"/props": {"model_path": f"{weights}.gguf"}},
    "ollama": lambda weights: (
        listing("library") | {"/api/tags": {"models": [{"name": "m:latest", "digest": weights}]}}
    ),
}


@pytest.mark.parametrize("provider", SERVERS)
def test_new_weights_under_one_name_get_their_own_replies(provider):
    def serve(weights):
        server.pages = SERVERS[provider](weights) if weights else {}
        server.script = lambda prompt: weights
        return ask(server, model=f"{provider}:m")[0]

    with Loopback(str) as server:
        replies = [serve(weights) for weights in ("old", "old", "new", None, "old")]
    assert (replies, len(server.bodies)) == (["old", "old", "new", "new", "old"], 2)


def test_replies_stored_with_no_record_of_the_weights_are_kept():
    with Loopback(str.upper) as server:
        ask(server)
        server.pages = SERVERS["vllm"]("any")
        assert (ask(server), len(server.bodies)) == (["A"], 1)


def test_weights_replaced_during_an_outage_are_noticed():
    def restart(prompt):
        server.pages, server.script = SERVERS["vllm"]("new"), lambda prompt: "new"
        return FAULTS["dropped"]

    with Loopback(lambda prompt: restart(prompt) if prompt == "b" else "old") as server:
        server.pages = SERVERS["vllm"]("old")
        assert ask(server, "ab", concurrency=1) == ["old", "new"]
        assert (ask(server, "ab"), len(server.bodies)) == (["new", "new"], 4)


def test_a_file_replaced_in_place_is_noticed_though_its_size_and_date_are_kept(tmp_path):
    def replace_weights(content):
        time.sleep(0.02)
        (base / "model.safetensors").write_text(content)
        os.utime(base / "model.safetensors", (0, 0))
        server.script = lambda prompt: content
        return *ask(server), Local(str(base)).weights(), Local(str(tmp_path)).weights()

    (base := tmp_path / "base").mkdir()
    (tmp_path / "adapter_config.json").write_text(
        json.dumps({"base_model_name_or_path": str(base)})
    )
    with Loopback(str) as server:
        server.pages = listing("vllm", root=str(base))
        before, after = replace_weights("old"), replace_weights("new")
    assert all(old != new for old, new in zip(before, after, strict=True))


def test_a_reply_paid_for_under_former_settings_still_answers():
    asking = {"temperature": 0.6, "formerly": [{"temperature": 1}]}
    with Loopback(str.upper) as server:
        ask(server, asking={"temperature": 1})
        assert ask(server, "ab", asking=asking) == ["A", "B"]
    assert [body["temperature"] for body in server.bodies] == [1, 0.6]
