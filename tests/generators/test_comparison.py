import json

import storyeval
from storyeval.corpus.api import load
from storyeval.generators.comparison import CompareResult
from tests.generators.troupe import PROMPT, Troupe


def compare(*votes):
    generated = storyeval.generate([PROMPT], systems="single-pass,plan", model=Troupe(), words=20)
    own = load([{"system": "mine", "text": "She woke.", "input_tokens": 7, "output_tokens": 3}])
    rows = [
        {"prompt_id": f"p{number}", "left": left, "right": right, "winner": winner}
        for number in range(6)
        for left, right in votes
        for winner in ("left", "left", "right")
    ]
    return CompareResult.of(generated, own, {"rank": storyeval.rank(rows, resamples=100)})


def test_systems_are_in_order_of_quality_and_are_read_back_from_json():
    result = compare(("mine", "plan"))
    assert [row.system for row in result.systems] == ["mine", "plan", "single-pass"]
    mine, plan, unranked = result.systems
    assert mine.quality > plan.quality
    assert (unranked.quality, mine.tokens, mine.cost, plan.calls) == (None, 10, None, 1)
    assert CompareResult.model_validate(json.loads(json.dumps(result.to_dict()))) == result


def test_systems_that_never_met_get_no_quality():
    result = compare(("mine", "plan"), ("single-pass", "other"))
    assert [note.code for note in result.notes] == ["disconnected_systems"]
    assert {result.criterion, *(row.quality for row in result.systems)} == {None}
