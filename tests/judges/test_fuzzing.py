"""Whatever a model, a server or a user's file says: no traceback, no hang, no invented score."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from storyeval.core import InputError
from storyeval.core.files import to_json
from storyeval.judges.api import judge
from tests.support.judging import graded_corpus
from tests.support.scripted import batch_requests

PAIR = graded_corpus(1)[:2]
WAYS = [
    {"criteria": ["overall"]},
    {"criteria": ["plot", "overall"]},
    {"rubric": "hanna", "criteria": ["surprise"], "weighted": True},
    {"rubric": "ttcw", "criteria": ["Narrative Ending"]},
    {"rubric": "magnet", "criteria": ["overall"], "side_by_side": True},
    {"rubric": "magnet-editor", "criteria": ["logical_consistency"]},
]
KEYS = "overall plot surprise score verdict reason quote A B winner criticisms category criterion"
ODDITIES = [None, True, -1, 3.5, 10**400, float("nan"), float("inf"), "", "\ud800", "\x00", [], {}]
PIECES = ["[[", "]]", "{", "}", '"', ":", ",", "\n", " ", "\\", "<think>", "</think>", "Score"]
ANSWERS = ["A", "B", "Same", "yes", 4, "grade 1", "logical_consistency"]

with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def replies(answers):
    values = st.recursive(
        st.sampled_from(ODDITIES + answers),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
        ),
        max_leaves=6,
    )
    pieces = st.sampled_from([*PIECES, *map(str, answers)]) | values.map(json.dumps)
    return st.lists(pieces, max_size=6).map("".join)


def judged(reply, way):
    return judge(PAIR, model=lambda messages: reply, concurrency=1, **way)


def assert_sound(result):
    """Something is said of every story, all scores are on the scale, and it can all be saved."""
    assert result.ratings or result.votes or result.failures or result.pending
    scale = result.rubric.scale
    assert not scale or all(scale[0] <= row["score"] <= scale[1] for row in result.ratings)
    to_json(result.to_dict()).encode()


@given(replies(ANSWERS), st.sampled_from(WAYS))
def test_any_reply_is_a_verdict_or_a_failure(reply, way):
    assert_sound(judged(reply, way))


@given(replies([]), st.sampled_from(WAYS[:3]))
def test_a_reply_with_no_answer_in_it_is_never_a_verdict(reply, way):
    result = judged(reply, way)
    assert result.failures
    assert result.ratings == result.votes == ()


@pytest.mark.parametrize(
    ("start", "loop"),
    [
        ("x", "\n"),
        ("Score: x", " "),
        ('{"reason": "', '\\"'),
        ("", "{} [[C]] "),
        ("", '{"a": ['),
        ("", "Overall: x\n"),
        ("", "</think>{}"),
        ("Score: ", "9"),
    ],
)
def test_a_model_that_loops_is_a_failure_and_not_a_hang(start, loop):
    # At this length, a parser that is quadratic stalls the suite.
    assert judged(start + loop * (100_000 // len(loop)) + "x", WAYS[0]).failures


def places(value):
    """Each container within a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    return [each for key in keys for each in [(value, key), *places(value[key])]]


@with_files
@given(st.data())
def test_any_batch_output_is_read_or_refused_by_line(tmp_path, data):
    options = {"model": "vllm:m", "batch": tmp_path, "cache": False, "price": (1, 1), **WAYS[2]}
    (tmp_path / "output.jsonl").unlink(missing_ok=True)
    judge(PAIR[:1], **options)
    tokens = [
        {"token": '{"surprise": {"score": '},
        {"token": "4", "top_logprobs": [{"token": "4", "logprob": -0.1}]},
    ]
    message = {"content": '{"surprise": {"score": 4}}', "refusal": None}
    choice = {"message": message, "finish_reason": "stop", "logprobs": {"content": tokens}}
    body = {"choices": [choice], "usage": {"prompt_tokens": 300}, "error": None}
    line = {"custom_id": batch_requests(tmp_path)[0]["custom_id"], "error": None}
    line["response"] = response = {"status_code": 200, "body": body}
    holder, key = data.draw(st.sampled_from(places(line)))
    holder[key] = data.draw(st.sampled_from([*ODDITIES, 500, {"message": "\ud800"}]))
    (tmp_path / "output.jsonl").write_text(json.dumps(line))
    try:
        result = judge(PAIR[:1], **options)
    except InputError as refusal:
        assert "output.jsonl, line 1" in str(refusal)  # noqa: PT017
        return
    assert_sound(result)
    has_failed = line["error"] or body["error"] or message["refusal"]
    expected = [[]] if has_failed or response["status_code"] != 200 else [[], [4]]
    assert [row["score"] for row in result.ratings] in expected


FILES = {
    "rubric": (
        'format = 1\nname = "r"\nkind = "rating"\nscale = [1, 5]\ninstructions = "Rate."\n'
        'show_columns = ["a"]\ntotal = "sum"\naverages = { mean = ["voice"] }\ntemperature = 0\n'
        'template = "{stories}{format}"\n'
        '[[criteria]]\nname = "voice"\nquestion = "How?"\nlevel = "story"\nvalues = [1, 5]\n'
    ),
    "judge": (
        'model = "vllm:m"\nname = "j"\nbase_url = "http://127.0.0.1/v1"\nkey_variable = "K"\n'
        'price = [1, 2]\ntemperature = 0\nmax_tokens = 9\ncontext_tokens = 9000\nomit = ["a"]\n'
        "parameters = { top_p = 1 }\n"
    ),
    "panel": 'format = 1\njudges = ["vllm:a", { model = "vllm:b" }]\n',
}
TOML_ODDITIES = [
    *("-1", "nan", "1e308", "9" * 400, "9" * 5000, "true", "1979-05-27", '""', '"\\u0000.toml"'),
    *("[]", "[[]]", "{}", "[{}]", "{ a = nan }", '["mine.toml"]', "[" * 2000, '"', "[1, 1]"),
]


@with_files
@given(st.data())
def test_any_rubric_judge_or_panel_file_is_read_or_refused(write, data):
    kind = data.draw(st.sampled_from(list(FILES)))
    value = data.draw(st.sampled_from(list(re.finditer(r"(?<= = ).*", FILES[kind]))))
    oddity = data.draw(st.sampled_from(TOML_ODDITIES))
    text = FILES[kind][: value.start()] + oddity + FILES[kind][value.end() :]
    named = {"rubric" if kind == "rubric" else "model": write("mine.toml", text)}
    with suppress(InputError):
        result = judge(PAIR, **{"model": "vllm:m", "dry_run": True, "cache": False} | named)
        assert result.usage.calls or result.failures
