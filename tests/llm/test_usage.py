import pytest
from pydantic import ValidationError

from storyeval.core.records import Record
from storyeval.llm import Usage


class Spent(Record):
    usage: Usage | None = None


@pytest.mark.parametrize(
    "usage",
    [Usage(), Usage.of(3, (900, 40), (2, 8)), Usage.of(3, (900, 40), None, estimated=True)],
)
def test_usage_in_a_record_is_read_back_from_its_json(usage):
    document = Spent(usage=usage).to_dict()
    keys = ["calls", "cached", "input_tokens", "output_tokens", "cost", "estimated"]
    assert list(document["usage"]) == keys
    stored = Spent.model_validate(document)
    assert stored.to_dict() == document
    assert stored.usage.describe() == usage.describe()


def test_usage_may_be_absent_but_not_malformed():
    assert Spent.model_validate({"usage": None}).to_dict() == {"usage": None}
    with pytest.raises(ValidationError):
        Spent.model_validate({"usage": {"calls": "many"}})


def test_the_counts_of_a_providers_cache_are_read_back():
    usage = Usage.of(1, (900, 40), (2, 8), cache=(500, 100))
    assert Spent.model_validate(Spent(usage=usage).to_dict()).usage == usage
