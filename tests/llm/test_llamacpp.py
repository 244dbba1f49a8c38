"""A real llama.cpp server, with a model far too small to keep to a format unaided."""

import shutil
from typing import Literal

import pytest
from pydantic import BaseModel

from storyeval.llm import CallFailed, open_session
from storyeval.llm.spec import SMALL_MODEL
from tests.support.fixtures import free_port, serving

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server")


class Verdict(BaseModel):
    score: Literal[1, 2, 3]


class Verdicts(BaseModel):
    plot: Verdict
    is_finished: bool


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    from tests.support.gguf_model import convert

    path = tmp_path_factory.mktemp("llamacpp") / "model.gguf"
    convert(SMALL_MODEL, path)
    return path


def serve(weights, port):
    settings = ["--alias", "judge", "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    return serving(["llama-server", "--model", weights, *settings], port, weights.parent)


def test_the_schema_gets_a_valid_reply_where_the_prompt_alone_does_not(weights):
    prompt = "Rate the plot of this story: The ferry left without Oda."
    with serve(weights, free_port()) as url, open_session(base_url=url) as session:
        model = session.model("llamacpp:judge")
        assert model.ask_json(prompt, Verdicts, max_tokens=60).plot.score in (1, 2, 3)
        assert session.usage.calls == 1
        with pytest.raises(CallFailed):
            model.ask_json(prompt, Verdicts, max_tokens=30, sample=1, schema={})


def test_the_cache_outlives_a_restart_but_not_new_weights_under_the_same_alias(weights):
    def calls_made():
        with serve(weights, port) as url, open_session(base_url=url) as session:
            question = "What is the capital of France?"
            assert "Paris" in session.model("llamacpp:judge").ask(question, max_tokens=20).text
        return session.usage.calls

    port = free_port()
    assert [calls_made(), calls_made()] == [1, 0]
    with weights.open("r+b") as file:
        file.seek(-1, 2)
        file.write(b"\x3f")
    assert calls_made() == 1
