"""Whatever a model says, the result is sound: real quotes, and no gap that passes for a check."""

import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.options import METHODS
from storyeval.core.files import to_json
from tests.support.editor import checked, story, without_rules
from tests.support.scripted import Scripted

TEXT = story("Ann's hat is red. “²—ǆ” 她走了。", 180, "* * *", "Ann's hat is blue. Bo left…", 180)

WORDS = ["Ann", "Bo", "hat is red", "hat is blue", "The rain ... the road", "她走", "²", "…", "the"]
JUNK = st.sampled_from([None, True, -1, 1e99, float("nan"), "", " ", "\ud800", "\x1b[2J", [], {}])


def mostly(*values):
    return st.sampled_from([*values] * 8 + [JUNK]).flatmap(lambda v: v if v is JUNK else st.just(v))


def entries(**fields):
    return st.lists(st.fixed_dictionaries(fields) | JUNK, max_size=3)


words, number = mostly(*WORDS), mostly(0, 1, 1, 2, "1")
verdict = mostly("certain", "likely", "no")
attribute = mostly("age", "life", "fate", "brother", "possesses", "precedes", "located_at", "hat")
marks = mostly({}, "changed", {"by": "Bo", "stance": "changed"})
row = st.tuples(attribute, words | mostly("dead", "lost", 9), words, marks) | JUNK
REPLY = st.fixed_dictionaries(
    {
        "entities": entries(
            name=words,
            type=mostly("Character", "?"),
            aliases=st.lists(words),
            facts=st.lists(row, max_size=4),
        ),
        "facts": entries(entity=words, attribute=attribute, value=words),
        "conflicts": entries(
            kind=words,
            entity=words,
            claim=words,
            earlier=words,
            later=words,
            note=number,
            verdict=verdict,
        ),
        "verdicts": entries(number=number, verdict=verdict, same_as=number),
    }
).map(json.dumps)
CUT_REPLY = st.tuples(REPLY, st.integers(0, 300)).map(lambda pair: pair[0][: pair[1]])


@pytest.fixture(autouse=True, scope="module")
def _no_rules():
    with pytest.MonkeyPatch.context() as monkeypatch:
        without_rules(monkeypatch)
        yield


@given(st.lists(REPLY, min_size=1, max_size=2), CUT_REPLY | st.text(), st.sampled_from(METHODS))
def test_any_replies_give_a_sound_result(replies, broken, method):
    def reply(prompt):
        choices = [*replies, *replies, broken]
        return choices[zlib.crc32(ascii(prompt).encode()) % len(choices)]

    options = {"method": method} | ({} if method == "direct" else {"part_words": 200})
    result = checked(TEXT, Scripted(reply), cache=False, min_confidence=0, **options)
    to_json(result)
    assert (result["findings"] is None) == (result["read_share"] == 0)
    assert result["complete"] == (not result["failures"])
    for claim in [*(result["findings"] or ()), *result["unverified"]]:
        earlier, later = claim["evidence"]
        assert earlier["end"] <= later["start"]
        assert all(TEXT[e["start"] : e["end"]] == e["quote"] for e in (earlier, later))
