import asyncio
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from storyeval.core import InputError
from storyeval.llm import CallFailed, ModelSpec, Pending, Stopped, failures_of, open_session
from tests.support.loopback import Loopback
from tests.support.scripted import Scripted

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_nested_maps_fill_the_concurrency_and_never_pass_it():
    everyone, lock, in_flight, most = threading.Barrier(8, timeout=30), threading.Lock(), [], []

    def model(messages):
        with lock:
            in_flight.append(None)
            most.append(len(in_flight))
        everyone.wait()
        in_flight.pop()
        return messages[0]["content"].upper()

    with open_session(concurrency=8) as session:
        ask = session.model(model).ask
        rounds = session.map(lambda a: session.gather(lambda b: ask(a + b).text, "wxyz"), "abcdef")
    assert rounds == [[(a + b).upper() for b in "wxyz"] for a in "abcdef"]
    assert max(most) == 8


def test_one_thread_is_enough_for_maps_in_maps_and_takes_them_in_order():
    script = Scripted(str.upper)
    with open_session(concurrency=1) as session:
        ask = session.model(script).ask
        session.map(lambda a: session.map(lambda b: ask(a + b), "12"), "ab")
    assert script.prompts == ["a1", "a2", "b1", "b2"]


def test_it_works_inside_a_running_event_loop_even_with_an_async_model():
    async def model(messages):
        await asyncio.sleep(0)
        return "Yes"

    async def notebook_cell():
        with open_session() as session:
            ask = session.model(model).ask
            return [ask("a"), *session.map(ask, "bc")]

    assert [reply.text for reply in asyncio.run(notebook_cell())] == ["Yes"] * 3


@pytest.mark.parametrize(
    ("options", "outcome"), [({"dry_run": True}, Pending), ({"max_calls": 0}, Stopped)]
)
def test_a_fallback_for_failures_cannot_swallow_a_reply_yet_to_come(options, outcome):
    with open_session(**options) as session:

        def work(prompt):
            try:
                return session.gather(session.model(Scripted(str.upper)).ask, [prompt])
            except Exception:
                return "no errors found"

        outcomes = session.map(work, "a")
    assert isinstance(outcomes[0], outcome)
    assert len(failures_of("a", outcomes, "test")) == (outcome is Stopped)


def test_a_functions_errors_are_failures_but_a_methods_bugs_raise():
    with open_session(concurrency=1) as session:
        model = session.model(Scripted([KeyError("x"), "Fine"]))
        failure, reply = session.gather(model.ask, "ab")
        with pytest.raises(ZeroDivisionError):
            session.map(lambda number: 1 / number, [1, 0, 2])
        with pytest.raises(CallFailed, match="returned NoneType"):
            session.model(lambda messages: None).ask("a")
    assert (failure.reason, reply.text) == ("KeyError: 'x'", "Fine")


def test_the_cache_tells_apart_server_model_messages_parameters_and_sample():
    with Loopback(str.upper) as one, Loopback(str.upper) as other:
        for _ in range(2):
            with open_session(base_url=one.url) as session:
                model = session.model("vllm:m")
                session.map(model.ask, ["a"] * 20 + ["b"])
                for asking in ({"sample": 1}, {"temperature": 1}, {"parameters": {"top_p": 0.5}}):
                    model.ask("a", **asking)
                session.model("vllm:n").ask("a")
                session.model(ModelSpec(model="vllm:m", base_url=other.url)).ask("a")
    assert (len(one.bodies), len(other.bodies), session.usage.calls) == (6, 1, 0)


def test_a_function_is_cached_between_runs_only_under_a_name_given_for_it():
    script = Scripted(str.upper)
    for model in (script, script, *[ModelSpec(model="mine-v1", function=script)] * 2):
        with open_session() as session:
            session.model(model).ask("a")
    assert len(script.prompts) == 3


def test_calls_in_flight_count_against_the_cost():
    options = {"price": (0, 1e6), "max_cost": 100, "concurrency": 32}
    with Loopback(lambda prompt: "four" * 9, latency=0.02) as server:
        with open_session(base_url=server.url, **options) as session:
            model = session.model("vllm:m")
            outcomes = session.map(lambda n: model.ask(f"Number {n}", max_tokens=20), range(50))
        assert server.most_in_flight <= 5
    # A tenth call could have reached 81 + 20.
    assert session.usage.cost == 81
    assert sum(isinstance(outcome, Stopped) for outcome in outcomes) == 41


def test_stages_and_models_share_one_budget_and_count_their_own_use():
    with open_session(max_calls=3) as run:
        counts = []
        for name in "xy":
            with open_session(session=run) as stage:
                stage.map(stage.model(Scripted(str.upper, name)).ask, "ab")
                counts.append(stage.usage.calls)
    assert (counts, run.usage.calls) == ([2, 1], 3)


def test_each_model_can_have_its_price_and_a_dry_run_counts_later_rounds():
    with open_session(price={"vllm:dear": (10, 20), "": (1, 2)}, dry_run=True) as session:
        session.model("vllm:dear").expect(2, 1_000_000, 500_000)
        session.model("vllm:cheap").expect(1, 1_000_000, 0)
    assert (session.usage.calls, session.usage.cost, session.pending) == (3, 21, 0)


def test_a_price_finds_its_model_without_the_provider_and_a_stray_one_is_named(caplog):
    with open_session(price={"m": (1, 2), "other": (9, 9)}, dry_run=True) as session:
        session.model("vllm:m").expect(1, 1_000_000, 0)
    assert session.usage.cost == 1
    assert "price names 'other'," in caplog.text


@pytest.mark.parametrize(("cache", "advice"), [(None, "calls are kept"), (False, "no cache")])
def test_a_stop_promises_to_resume_only_where_replies_are_kept(cache, advice):
    with open_session(max_calls=0, cache=cache) as session:
        (outcome,) = session.map(session.model(Scripted([])).ask, "a")
    assert advice in outcome.reason


def test_a_full_disk_keeps_the_cached_replies_and_a_damaged_one_is_asked_again(tmp_path):
    script = Scripted(lambda prompt: prompt * 10_000)
    named = ModelSpec("mine", function=script)
    with open_session(cache=tmp_path) as session:
        session.map(session.model(named).ask, "ab")
        session._cache._run("UPDATE replies SET reply = '{' WHERE reply LIKE '%bbbb%'")
        session._cache._run("PRAGMA max_page_count = 1")
        with pytest.raises(InputError, match=r"disk is full.*Free some space"):
            session.model(named).ask("c" * 9)
    with open_session(cache=tmp_path) as session:
        session.map(session.model(named).ask, "ab")
    assert (session.usage.cached, script.prompts[-1]) == (1, "b")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperature": float("nan")}, "temperature: .*finite"),
        ({"price": (1,)}, "price: "),
        ({"parameters": {"top_p": float("inf")}}, "parameters: "),
        ({"parameters": {"stream": True}}, "stream cannot be set"),
        ({"key_variable": "sk-secret"}, "key_variable: (?!.*secret)"),
    ],
)
def test_a_model_spec_refuses_bad_settings_as_bad_input(settings, message):
    with pytest.raises(InputError, match=message):
        ModelSpec("vllm:m", **settings)


def test_a_trace_sees_every_reply():
    seen = []
    with open_session() as session:
        model = session.model(Scripted(["many", "7"])).traced(
            lambda request, reply: seen.append(reply.text)
        )
        assert model.ask_parsed("How many?", lambda reply: int(reply.text)) == 7
    assert seen == ["many", "7"]


def test_a_cache_of_format_1_opens_and_a_newer_or_broken_one_is_refused(tmp_path):
    file = Path(shutil.copy(FIXTURES / "replies-v1" / "replies.sqlite", tmp_path))

    def greeting():
        with open_session(cache=tmp_path, max_calls=0) as session:
            return (
                session.model(ModelSpec(model="fixture", function=Scripted([]))).ask("Hello").text
            )

    assert greeting() == "HELLO"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer storyeval"):
        greeting()
    file.write_text("This is no database, and is long enough to be told from an empty one.")
    with pytest.raises(InputError, match="another folder with cache"):
        greeting()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("gpt-4.1", {}, "provider:name"),
        ("openai:", {}, "provider:name"),
        ("vllm:m", {"max_cost": 1}, "needs a price"),
        ("vllm:m", {"max_cost": float("nan"), "price": (1, 1)}, "max_cost must be"),
        ("vllm:m", {"cache": True}, "a folder, or False"),
        ("vllm:m", {"price": 2}, "two numbers"),
        ("vllm:m", {"concurrency": 2.5}, "whole number"),
        ("vllm:m", {"price": (-1, 1)}, "two numbers"),
        ("vllm:m", {"base_url": "localhost:8000"}, "not an address"),
        ("absent.toml", {}, "absent.toml: there is no such file"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(InputError, match=message), open_session(**options) as session:
        session.model(model)
