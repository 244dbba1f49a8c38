import textwrap
import unicodedata

import pytest

import storyeval
from storyeval.pipeline.confounds import confound_warnings
from storyeval.pipeline.demo import DATA
from storyeval.pipeline.inspect import Inspection

CONFOUNDED = {
    "empty": " ",
    "refusal": "I'm sorry, but I can’t write that story.",
    "leaked_reasoning": "<think>A twist, maybe.</think>It rained.",
    "chatter": "Sure! Here is a short story about rain.\n\nIt rained.",
    "markup": r"It rained.\n\nIt stopped.",
    "cut_off": "It rained on the",
    "garbled_encoding": "It wasnâ€™t raining.",
    "not_english": "Она ушла домой.",
    "duplicate": "it  RAINED all day.",
}


def test_each_confound_is_named_once_and_quoted(cli, write):
    rows = [{"id": "fine", "system": "a", "prompt_id": "p", "text": "It rained all day."}]
    rows += [
        {"id": "speech", "system": "a", "prompt_id": "p", "text": '"I cannot help you," he said.'}
    ]
    rows += [
        {"id": kind, "system": "b", "prompt_id": kind, "text": t} for kind, t in CONFOUNDED.items()
    ]
    path = write("s.jsonl", rows)
    outcome = cli("inspect", path, "--json")
    found = {each["kind"]: each["cases"] for each in outcome.json["warnings"]}
    ids = {kind: [case["id"] for case in cases] for kind, cases in found.items()}
    assert ids == {kind: [kind] for kind in CONFOUNDED} | {"missing_prompts": ["a", "b"]}
    [case] = found["refusal"]
    assert CONFOUNDED["refusal"][case["start"] : case["end"]] == case["quote"] == "I can’t write"
    assert (outcome.status, cli("inspect", path, "--strict").status) == (0, 1)


def test_a_run_is_warned_of_what_its_figures_would_hide():
    rows = [{"id": kind, "text": CONFOUNDED[kind]} for kind in ("refusal", "cut_off", "empty")]
    rows += [{"id": f"twin{n}", "text": "It rained."} for n in range(3)]
    [note] = confound_warnings(storyeval.load(rows))
    assert (note.code, note.level) == ("confounds", "warning")
    assert all(part in note for part in ("2 stories (twin1", "1 story (refusal)"))
    assert confound_warnings(storyeval.load(rows[1:4])) == []


def test_the_terminal_says_what_it_leaves_out(cli, write):
    rows = [{"text": f"{n} " + "downpours " * 11 + "on the"} for n in range(5)]
    shown = cli("inspect", write("s.jsonl", rows)).out
    assert "“…downpours downpours" in shown
    assert "and 2 more" in shown


def test_labels_are_told_from_stories(cli, write):
    outcome = cli("inspect", write("r.csv", "story,rater,score\ns1,w,4\ns1,w,4\ns2,w,\ns3,v,1\n"))
    assert "Ratings: 3 ratings, 2 raters, 1 criterion, scores from 1 to 4." in outcome.out
    assert "blank (1)" in outcome.out
    assert "duplicate (1)" in outcome.out
    assert "not a valid winner" in cli("inspect", write("v.csv", "left,right,winner\nx,y,eh\n")).err
    assert "--column text=NAME" in cli("inspect", write("x.csv", "colour\nred\n")).err


def test_ratings_that_carry_their_stories_are_labels(cli, write):
    path = write("r.csv", "id,text,rater,plot\ns,It shut.,w,4\ns,It shut.,v,2\n")
    assert cli("inspect", path, "--json").json["kind"] == "ratings"


def test_a_readers_warning_counts_as_one(cli, write):
    outcome = cli("inspect", write("r.csv", "id,plot,pace\ns,4,Agree\n"), "--strict")
    assert outcome.status == 1
    assert "reading (1)" in outcome.out


@pytest.mark.parametrize(
    "table",
    [
        "story,model\nIt rained on the,a\nIt rained on the,b\n",
        "id,system,rater,Rating\ns,a,w,4\nt,b,w,2\nu,a,w,\n",
    ],
)
def test_the_json_opens_as_the_result(cli, write, table):
    document = cli("inspect", write("t.csv", table), "--json").json
    result = Inspection.model_validate(document)
    assert result.to_dict() == document
    assert result.warnings
    assert len(result.to_frame()) == 2
    del document["note_codes"]
    assert Inspection.model_validate(document).notes == result.notes


def curly(text):
    return text.replace("'", "’").replace(' "', " “").replace('\n"', "\n“").replace('"', "”")


def wrapped(text):
    fill = textwrap.TextWrapper(66, break_on_hyphens=False).fill
    return "\n\n".join(map(fill, text.split("\n\n")))


@pytest.mark.parametrize(
    "resave",
    [curly, wrapped, lambda t: t.replace("\n", "\r\n"), lambda t: unicodedata.normalize("NFD", t)],
)
def test_how_a_text_is_saved_changes_no_metric_and_no_finding(resave):
    corpus = storyeval.load(DATA / "stories.jsonl", references=DATA / "references.jsonl")
    rows = [s.to_dict() | {"text": s.text.replace("Clara", "Zoë")} for s in corpus[::2]]

    def results(rows):
        findings = storyeval.check(rows).to_frame()[["story_id", "id", "confidence"]]
        assert len(findings) > 1
        return storyeval.score(rows, metrics=["-bertscore"]).to_frame().to_csv(), findings.to_csv()

    assert results([row | {"text": resave(row["text"])} for row in rows]) == results(rows)
