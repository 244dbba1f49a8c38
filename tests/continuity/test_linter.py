import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity import linter
from storyeval.continuity.findings import KINDS
from storyeval.continuity.graph.schema import RELATIONS
from storyeval.core import Segment, Story

PARAGRAPHS = [
    "Hester Quennell carried a brass lantern down to the quay at Skarrow, and the wind pulled at "
    "her coat. Hester's green eyes watered. Her brother, Bernard, followed her.",
    '"I\'m nineteen years old," Hester said. "I don\'t need a keeper, and I never did need one."',
    "The boats knocked together. A gull stood on the wall. Nobody came. The tide went out.",
    "Hester Quayle lifted the tin lantern and looked along the wall, "
    + "and on and on, " * 30
    + "until Hester's brown eyes ached.",
    '"I\'m twenty-six," Hester said. Bernard hugged Hester that night.',
]
TEXT = "\n\n".join(PARAGRAPHS)


def findings(text, name="story"):
    return linter.analyse(Story(name, text)).findings


def gist(found):
    return [(each.id, each.message, each.confidence) for each in found]


@pytest.fixture(scope="module")
def analysis():
    return linter.analyse(Story("story", TEXT))


def test_each_finding_quotes_two_short_passages_in_order(analysis):
    assert [each.kind for each in analysis.findings] == ["name", "object", "appearance", "age"]
    for finding in analysis.findings:
        earlier, later = finding.evidence
        assert earlier.end <= later.start
        assert all(
            TEXT[e.start : e.end] == e.quote and len(e.quote) <= 400 for e in finding.evidence
        )


@pytest.mark.parametrize(
    "retyped",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n\n", "\n"),
        "\r\n\r\n".join(textwrap.fill(each, 60).replace("\n", "\r\n") for each in PARAGRAPHS),
        TEXT.replace("'", "’").replace('"I', "“I").replace('"', "”"),
    ],
    ids=["crlf", "one newline", "hard wrapped", "curly"],
)
def test_typography_changes_no_finding(analysis, retyped):
    assert gist(findings(retyped)) == gist(analysis.findings)


def test_accents_stored_apart_change_no_finding():
    text = TEXT.replace("Hester", "Émilie").replace("Quayle", "Brontë")
    apart = findings(unicodedata.normalize("NFD", text))
    assert gist(apart) == gist(findings(text))
    assert any("Émilie" in each.message for each in apart)


def test_ids_survive_edits_elsewhere_and_a_new_name(analysis):
    edited = f"# Chapter 1\n\nJudith Orr rang a bell. Dr. Quennell woke.\n\n{TEXT}\n\nSo it ended."
    assert {each.id for each in findings(edited, "renamed")} >= {
        each.id for each in analysis.findings
    }


def test_a_conflict_repeated_ten_times_is_one_finding(reported):
    assert (
        len(reported(" | ".join(["Hester's green eyes shone. | Hester's brown eyes shone."] * 10)))
        == 1
    )


def test_boilerplate_is_not_read():
    header = "Hester's brown eyes are in the public domain.\n\n"
    story = Story(
        "s",
        header + "Hester's green eyes shone.",
        segments=(Segment(0, len(header), "boilerplate"),),
    )
    assert linter.analyse(story).findings == ()


def test_facts_say_who_asserts_them(analysis):
    facts = {(f.entity, f.attribute, f.value, f.asserted_by) for f in analysis.graph.facts}
    assert facts >= {
        ("character:hester", "eye colour", "green", "narrator"),
        ("character:hester", "age", "19", "character:hester"),
        ("character:hester", "brother", "Bernard", "narrator"),
    }


def test_the_graph_keeps_to_the_schema(analysis):
    graph = analysis.graph
    edges = [(each.entity, each.target, each.relation) for each in graph.relations]
    assert all(
        (graph.entities[a].type, graph.entities[b].type) in RELATIONS[r] for a, b, r in edges
    )
    assert {relation for *_, relation in edges} >= {
        "performs",
        "undergoes",
        "precedes",
        "kinship_with",
        "affinity_with",
        "possesses",
        "uses",
        "occurs_on",
    }


WORDS = """Hester Orr Mr. Dr. she her I my was had died never twelve 0 1901 3rd May Monday years old
ago sister scar left hand red coat the a of and , . ? " ' 's - — : named nurse from
Leeds two $"""


@given(st.lists(st.sampled_from([*WORDS.split(), "\n\n"]), max_size=60).map(" ".join))
def test_any_jumble_of_words_is_read_and_quoted_truly(text):
    for finding in findings(text):
        assert finding.kind in KINDS
        assert 0 < finding.confidence < 1
        assert all(text[each.start : each.end] == each.quote for each in finding.evidence)
