"""Copied rows, and labels under different signatures."""

import numpy as np
import pandas as pd
import pytest

from storyeval import InputError
from storyeval.labels.prepare import load_label_tables
from storyeval.labels.signatures import check_signatures, split_by_signature


def read(*tables):
    return load_label_tables([list(tables)], None, None)[0]


@pytest.fixture
def votes():
    winners = np.random.default_rng(0).choice(["left", "right"], 30)
    return pd.DataFrame({"prompt_id": range(30), "left": "x", "right": "y", "winner": winners})


@pytest.fixture
def ratings():
    return pd.DataFrame({"story_id": range(30), "score": np.arange(30) % 5 + 1})


@pytest.mark.parametrize("identity", [{"id": range(30)}, {"vote_id": range(30)}, {"rater": "ann"}])
def test_an_identified_vote_counts_once(votes, identity):
    votes = votes.assign(**identity)
    for table in (read(pd.concat([votes] * 3)), read(votes[:20], votes[10:])):
        assert sorted(table.frame["prompt_id"].astype(int)) == list(range(30))
        assert table.notes[0].code == "copied_rows"


def test_votes_that_merely_agree_all_count(votes):
    tripled = pd.concat([votes] * 3)
    assert len(read(tripled).frame) == len(read(tripled.assign(pair_id="p")).frame) == 90
    assert len(read(tripled.drop(columns="prompt_id").assign(rater="ann")).frame) == 90
    assert len(read(*(votes.assign(id=range(30), rater=name) for name in "abc")).frame) == 90
    assert len(read(tripled.assign(rater="j", repeat=np.arange(90) // 30)).frame) == 90


@pytest.mark.parametrize("identity", [{"id": range(30)}, {"rater": "judge"}])
def test_repeats_that_often_differ_all_count(votes, identity):
    votes = votes.assign(**identity)
    assert len(read(pd.concat([votes, votes, votes.assign(winner="left")])).frame) == 90


def test_a_later_download_replaces_the_earlier_in_either_order(votes):
    later = votes.assign(rater="ann", kind="human")
    earlier = later[:12].assign(winner="tie")
    for table in (read(earlier, later), read(later, earlier)):
        assert list(table.frame["winner"]) == list(later["winner"])


def test_anonymous_ratings_are_copies_only_if_many_repeat_and_none_differs(ratings):
    assert len(read(pd.concat([ratings] * 3)).frame) == 30
    assert len(read(pd.concat([ratings[:5]] * 3)).frame) == 15
    assert read(ratings, ratings).frame["rater"].nunique() == 2
    other = ratings.assign(score=ratings["score"].mask(ratings.index == 0, 2))
    assert len(read(pd.concat([ratings, other])).frame) == 60


def test_a_copied_blank_is_one_failure(ratings):
    ratings = ratings.assign(rater="j", score=ratings["score"].mask(ratings.index < 4))
    table = read(pd.concat([ratings] * 2))
    assert (len(table.frame), len(table.unlabelled), len(table.failures)) == (26, 4, 4)


def signed(votes, settings, rater="m"):
    return votes.assign(rater=rater, signature=f"judge|v:1|model:{rater}|{settings}")


def test_one_rater_under_two_signatures_is_refused_or_split(votes):
    table = read(signed(votes, "temperature:0"), signed(votes, "temperature:1"))
    with pytest.raises(InputError, match="temperature 0; temperature 1"):
        check_signatures(table, [])
    counts = split_by_signature(table).frame["rater"].value_counts()
    assert counts.to_dict() == {"m (temperature 0)": 30, "m (temperature 1)": 30}


def test_a_panel_and_another_sample_of_pairs_may_be_pooled(votes):
    notes = []
    alike = [signed(votes[:9], "rubric:a"), signed(votes[9:], "rubric:a|baseline:x|seed:1")]
    check_signatures(read(*alike, signed(votes, "rubric:a", "n")), notes)
    assert not notes
    check_signatures(read(*alike, signed(votes, "rubric:b", "n")), notes)
    assert [note.code for note in notes] == ["mixed_signatures"]


@pytest.mark.parametrize("header", ["text", "story", "Response"])
@pytest.mark.parametrize("label", ["score", "plot"])
def test_a_table_of_texts_gives_their_lengths(ratings, header, label):
    texts = ["word " * (40 + n) for n in range(30)]
    table = read(ratings.rename(columns={"score": label}).assign(**{header: texts}))
    assert list(table.frame["words"]) == list(range(40, 70))


def test_titles_and_scores_are_no_texts(ratings):
    table = read(ratings.rename(columns={"score": "text"}).assign(story="The Last Train"))
    assert "words" not in table.frame
    assert set(table.frame["criterion"]) == {"text"}
