"""Keys reach their own server, and nothing else."""

import logging
from base64 import b64encode
from dataclasses import replace

import pytest

from storyeval.core import InputError
from storyeval.llm import ModelSpec, open_session
from storyeval.llm.backends.credentials import Credentials
from storyeval.llm.providers import PROVIDERS
from tests.support.judging import graded_corpus
from tests.support.loopback import Loopback, Response, error
from tests.support.scripted import Scripted

KEY = "sk-test-0123456789"
SECRET = "s3cret/0123456789abcdefghij"
IN_A_URL = SECRET.replace("/", "%2F")


def ask(server, model="openai:m", **options):
    with open_session(**{"base_url": server.url} | options) as session:
        return session.model(model).ask("Hello").text


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_base_url_gets_no_hosted_providers_key(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    for each in PROVIDERS.values():
        for name in each.key_variables:
            monkeypatch.setenv(name, KEY if each.is_hosted else "my-servers-key")
    with Loopback(str.upper) as server:
        ask(server, f"{provider}:m")
        ask(server, ModelSpec(f"{provider}:n", base_url=server.url), base_url=None)
    assert not any(KEY in str(headers) for headers in server.headers)
    assert ("my-servers-key" in str(server.headers[0])) != PROVIDERS[provider].is_hosted


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        (None, True),
        ("https://eu.api.openai.com/v1/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://myapi.openai.com/v1", False),
    ],
)
def test_a_providers_key_is_for_its_own_addresses(monkeypatch, url, is_sent):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (KEY in Credentials(ModelSpec("openai:m", base_url=url)).authorization()) is is_sent


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_key_named_with_its_address_is_sent_and_no_file_holds_it(provider, monkeypatch, tmp_path):
    variable = PROVIDERS[provider].key_variables[0]
    monkeypatch.setenv(variable, KEY)
    with Loopback(str.upper) as server:
        spec = ModelSpec(f"{provider}:maker/m:8b", base_url=server.url, key_variable=variable)
        ask(server, spec, cache=tmp_path)
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert server.bodies[0]["model"] == "maker/m:8b"
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_base_url_that_may_be_another_models_gets_no_named_key(monkeypatch):
    monkeypatch.setenv("WORK_KEY", KEY)
    hosted = ModelSpec("openai:m", key_variable="WORK_KEY")
    with Loopback(str.upper) as server:
        for panel in ([hosted, "vllm:mine"], ["vllm:mine", hosted]):
            with (
                pytest.raises(InputError, match="WORK_KEY"),
                open_session(base_url=server.url) as run,
            ):
                list(map(run.model, panel))
        ask(server, hosted)
    assert [KEY in str(headers) for headers in server.headers] == [True]


def test_a_rejected_key_is_bad_input_and_is_not_echoed(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Loopback(lambda prompt: error(401, f"Incorrect key {KEY}")) as server:
        with pytest.raises(InputError, match=r"No key was sent.*key_variable"):
            ask(server)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        with pytest.raises(InputError, match=r"key \[key\]\. Check OPENAI_API_KEY"):
            ask(server, base_url=None)
    assert [KEY in str(headers) for headers in server.headers] == [False, True]


def test_a_missing_key_is_named_before_anything_is_sent():
    with Loopback(str.upper) as server:
        with pytest.raises(InputError, match="Set MY_KEY"):
            ask(server, model=ModelSpec(model="vllm:m", key_variable="MY_KEY"))
        assert server.bodies == []


@pytest.mark.parametrize(("key", "kept"), [(KEY * 2, "[key]"), ("anything", "anything")])
def test_a_real_key_is_masked_in_a_reply_and_a_dummy_word_is_not(monkeypatch, key, kept):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with Loopback(lambda prompt: f"I got {key}") as server:
        assert ask(server) == f"I got {kept}"


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("http://me:{secret}@{host}/v1", "/v1/chat/completions"),
        ("http://{host}/v1/?key={secret}", "/v1/chat/completions?key={secret}"),
        (" http://{host}/{secret}/v1/chat/completions\n", "/{secret}/v1/chat/completions"),
    ],
)
def test_a_key_in_the_base_url_is_sent_and_never_shown(cli, write, tmp_path, caplog, url, path):
    caplog.set_level(logging.DEBUG)
    corpus, kept = write("stories.jsonl", graded_corpus(1)), tmp_path / "kept"
    with Loopback(str.upper) as server:
        url = url.format(secret=IN_A_URL, host=f"127.0.0.1:{server.server_port}")
        server.script = lambda prompt: error(400, f"No route for {url} with {SECRET}")
        options = ("--base-url", url, "--cache", kept, "--out", kept / "votes.csv", "--json")
        outcome = cli("judge", corpus, "--pairwise", "--model", "vllm:m", *options)
    assert server.paths[0] == path.format(secret=IN_A_URL)
    login = f"Basic {b64encode(f'me:{SECRET}'.encode()).decode()}"
    assert (server.headers[0]["Authorization"] == login) == ("me:" in url)
    assert "[key]" in outcome.json["failures"][0]["reason"]
    assert "HTTP Request" in caplog.text
    files = [file.read_bytes().decode("latin-1") for file in kept.iterdir()]
    shown = [outcome.out, outcome.err, caplog.text, repr(ModelSpec("vllm:m", base_url=url))]
    assert not any("s3cret" in text for text in [*shown, *files])


@pytest.mark.parametrize(
    "url", [f"me:{KEY}@127.0.0.1/v1", f"http://127.0.0.1:{KEY}", f"http://127.0.0.1/\t{KEY}"]
)
def test_a_bad_base_url_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="not an address") as refusal, open_session() as session:
        session.model(ModelSpec("vllm:m", base_url=url))
    assert KEY not in str(refusal.value)


def test_openais_headers_go_to_no_other_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: Bearer {KEY}")
    with Loopback(str.upper) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(server, "vllm:m")
        ask(server, "openai:m")
    assert [KEY in str(headers) for headers in server.headers] == [False, True]


def test_geminis_400_for_a_wrong_key_names_the_variable_that_was_used(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    refusal = Response(400, [{"error": {"code": 400, "message": "API key not valid."}}])
    server = Loopback(lambda prompt: refusal)
    monkeypatch.setitem(PROVIDERS, "gemini", replace(PROVIDERS["gemini"], base_url=server.url))
    with server, pytest.raises(InputError, match="Check GOOGLE_API_KEY"):
        ask(server, "gemini:m")


def test_a_key_in_the_error_of_a_users_function_is_masked(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with open_session() as session:
        (failure,) = session.map(session.model(Scripted([OSError(f"401 for {KEY}")])).ask, "a")
    assert failure.reason == "OSError: 401 for [key]"
