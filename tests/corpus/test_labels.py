import pandas as pd
import pytest

from storyeval import InputError, load
from storyeval.core.files import write_table
from storyeval.corpus import load_labels


def records(table, *names):
    return list(table.frame[list(names)].itertuples(index=False, name=None))


def test_ratings_keep_ids_as_text_and_default_the_criterion(write):
    table = load_labels(write("r.csv", "Story ID,Worker,Rating\n007,NA,4\n1e3,w,3.5\n"))
    assert table.kind == "ratings"
    assert records(table, "story_id", "rater", "criterion", "score") == [
        ("007", "NA", "overall", 4.0),
        ("1e3", "w", "overall", 3.5),
    ]


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["Yes", "no"], [1, 0]),
        (["4/5", "2 / 5"], [4, 2]),
        (['"3,5"', '"1,250"'], [3.5, 1.25]),
        (["−1", " 2e0 ", "３．５"], [-1, 2, 3.5]),
    ],
)
def test_ways_to_write_a_score(write, cells, scores):
    text = "story_id,score\n" + "".join(f"s,{cell}\n" for cell in cells)
    assert list(load_labels(write("r.csv", text)).frame["score"]) == scores


def test_a_blank_label_is_a_failure_and_never_a_score(write):
    table = load_labels(write("r.csv", "story_id,score,failure\na,0,\nb,,refused\nc,N/A,\n"))
    assert records(table, "story_id", "score") == [("a", 0)]
    assert [(each.id[-6:], each.reason) for each in table.failures] == [
        ("line 3", "refused"),
        ("line 4", "the score is blank"),
    ]


@pytest.mark.parametrize(
    ("cell", "winner"),
    [
        ("A", "left"),
        ("model_b", "right"),
        (" Left", "left"),
        ("Y", "right"),
        ("tie (bothbad)", "tie"),
    ],
)
def test_ways_to_write_a_winner(cell, winner):
    table = load_labels([{"model_a": "x", "model_b": "y", "winner": cell}])
    assert records(table, "left", "right", "winner") == [("x", "y", winner)]


def test_two_texts_get_ids_that_ignore_their_side():
    rows = [("A door", "One day.", "Two days.", "A"), ("A door", "Two days.", "One day.", "A")]
    table = load_labels(pd.DataFrame(rows, columns=["prompt", "story_a", "story_b", "winner"]))
    first, second = records(table, "left_id", "right_id")
    assert first == second[::-1]
    assert set(table.frame["prompt_id"]) == {load([{"prompt": "a door", "text": "x"}])[0].prompt_id}


def test_wide_tables_become_long(write):
    criteria = load_labels(write("c.csv", "id,plot,style,note\na,1,2,fine\nb,3,,odd\n"))
    assert criteria.wide
    assert records(criteria, "story_id", "criterion", "score") == [
        ("a", "plot", 1),
        ("b", "plot", 3),
        ("a", "style", 2),
    ]
    raters = load_labels(write("r.csv", "id,Rater 1,Rater 2\na,1,2\n"))
    assert records(raters, "rater", "criterion") == [("Rater 1", "overall"), ("Rater 2", "overall")]


def test_rankings_without_groups_are_grouped_by_prompt_and_rater(write):
    table = load_labels(write("r.csv", "prompt_id,rater,model,rank\np,w,x,1\np,w,y,2\np,v,x,2\n"))
    assert (table.kind, list(table.frame["group"])) == ("rankings", ["p/w", "p/w", "p/v"])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".jsonl"])
def test_what_is_written_reads_back(tmp_path, suffix):
    path = tmp_path / f"votes{suffix}"
    write_table(path, [{"left": "=cmd()", "right": "-b", "winner": "tie"}])
    assert records(load_labels(path), "left", "right", "winner") == [("=cmd()", "-b", "tie")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,winner\nx,y,left\nx,y,maybe\n", "line 3: 'maybe' is not a valid winner"),
        ("left,right,winner\nx,,left\n", "line 2: right is blank"),
        ("left,right\nx,y\n", "no winner"),
        ("story_id,score\na,good\n", "line 2: 'good' in 'score' is not a clear number"),
        ('story_id,score\na,"1,250"\n', "not a clear number"),
        ("story_id,score\na,inf\n", "not a clear number"),
        ("story_id,score\na,4/5\nb,4/10\n", "mixes scores out of"),
        ("story_id,score\na,\n", "every score is blank"),
        ("story_id,plot\na,1\nb,2\nc,oops\n", "line 4: 'oops'"),
        ("colour,size\nred,1\n", "not a table of labels"),
    ],
)
def test_bad_tables_are_named(write, text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        load_labels(write("t.csv", text))


def test_llmfao_columns(data):
    frame = load_labels(data / "llmfao" / "crowd-comparisons.csv").frame
    assert (len(frame), frame["prompt_id"].nunique()) == (8931, 13)
    assert len({*frame["left"], *frame["right"]}) == 59
