import pytest

from storyeval.core.options import OptionStyle, naming_options, option, renaming_options


@pytest.mark.parametrize(
    ("name", "value", "keyword", "flag"),
    [
        ("min_confidence", None, "min_confidence", "--min-confidence"),
        ("min_confidence", 0, "min_confidence=0", "--min-confidence 0"),
        ("chapters", True, "chapters=True", "--chapters"),
        ("cache", False, "cache=False", "--no-cache"),
        ("metrics", ["a", "b"], "metrics=['a', 'b']", "--metrics a,b"),
        ("metrics", ["-a"], "metrics=['-a']", "--metrics=-a"),
        ("columns", {"text": "A b"}, "columns={'text': 'A b'}", "--column 'text=A b'"),
    ],
)
def test_an_option_is_named_as_its_caller_would_type_it(name, value, keyword, flag):
    assert option(name, value) == keyword
    with naming_options(OptionStyle(flags=True)):
        assert option(name, value) == flag


def test_a_stage_within_a_run_uses_the_runs_names():
    with naming_options(OptionStyle(flags=True)), renaming_options(model="check_model"):
        assert option("model", "MODEL") == "--check-model MODEL"
    assert option("model") == "model"
