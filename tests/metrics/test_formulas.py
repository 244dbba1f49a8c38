"""Each fast metric against its definition, written slowly and plainly."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from storyeval import load, score

ROUGES = ["rouge1", "rouge2", "rougeL"]


def word_lists(least, most, vocabulary="abc"):
    return st.lists(st.sampled_from(vocabulary), min_size=least, max_size=most)


def row(text, *metrics, **columns):
    text = text if isinstance(text, str) else " ".join(text)
    return score([{"text": text, **columns}], metrics=metrics).stories[0]


def runs(words, length):
    return [tuple(words[i : i + length]) for i in range(len(words) - length + 1)]


def test_counts_on_a_worked_example():
    text = 'The cat sat. She\'ll see the cat sat.\n\n"My cat," said Dr. Wu.'
    found = row(text, "-bertscore", prompt="When the cat sat down")
    assert (found["words"], found["sentences"], found["paragraphs"]) == (13, 3, 2)
    assert (found["article_starts"], found["pronoun_starts"]) == (1 / 3, 2 / 3)
    assert (found["unique_words"], found["dialogue_share"]) == (9 / 13, 2 / 13)
    assert (found["intra_repetition"], found["prompt_overlap"]) == (1 / 11, 1 / 10)


def test_what_does_not_apply_is_null_with_a_reason():
    result = score(["Too short."])
    [story] = result.stories
    nulls = {name for name, value in story.items() if value is None} - {"prompt_id"}
    assert nulls == set(story["reasons"]) >= {"rougeL", "bertscore", "mattr", "intra_repetition"}
    assert result.failures == ()


@given(st.lists(word_lists(3, 12), min_size=2, max_size=4))
def test_repetition_within_and_between_stories(stories):
    corpus = {"a": [" ".join(words) for words in stories], "b": [" ".join(stories[0])]}
    rows = score(corpus, metrics=["intra_repetition", "inter_repetition"]).stories
    for index, words in enumerate(stories):
        own = runs(words, 3)
        others = {run for other in stories[:index] + stories[index + 1 :] for run in runs(other, 3)}
        assert rows[index]["intra_repetition"] == pytest.approx(1 - len(set(own)) / len(own))
        assert rows[index]["inter_repetition"] == len(set(own) & others) / len(set(own))
    assert rows[-1]["inter_repetition"] is None


@given(word_lists(100, 160, [f"w{number}" for number in range(80)]))
def test_mattr_and_decay(words):
    found = row(words, "mattr", "decay")
    assert found["mattr"] == pytest.approx(fmean(len(set(run)) / 100 for run in runs(words, 100)))
    first, last = runs(words[: len(words) // 3], 3), runs(words[-(len(words) // 3) :], 3)
    assert found["decay"] == pytest.approx((len(set(first)) - len(set(last))) / len(first))


@given(st.lists(st.sampled_from(["a", "b", "a b c d e", "c c c"]), min_size=1, max_size=25))
def test_looping(parts):
    text = " ".join(parts)
    words = text.split()
    found = row(text, "longest_repeat", "repeated_share")
    twice = [
        length
        for length in range(1, len(words))
        if any(
            run in runs(words[i + length :], length) for i, run in enumerate(runs(words, length))
        )
    ]
    assert found["longest_repeat"] == max(twice, default=0)
    eights = runs(words, 8)
    covered = {i + k for i, run in enumerate(eights) if run in eights[:i] for k in range(8)}
    assert found["repeated_share"] == len(covered) / len(words)
    passages = found["evidence"].get("repeated_share", [])
    assert sum(len(passage["quote"].split()) for passage in passages) == len(covered)
    if twice:
        earlier, later = found["evidence"]["longest_repeat"]
        assert earlier["quote"] == later["quote"] == text[later["start"] : later["end"]]
        assert earlier["end"] < later["start"]


def test_offsets_hold_where_normalising_changes_the_words():
    text = "Add ½ cup. Stir the pot well. Stir the POT well."
    evidence = row(text, "longest_repeat")["evidence"]["longest_repeat"]
    assert [each["quote"] for each in evidence] == ["Stir the pot well", "Stir the POT well"]


def test_a_loop_compresses_and_decays():
    fresh = [f"w{number * 7919 % 1000}" for number in range(300)]
    intact, looped = (
        row(w, "compression_ratio", "decay") for w in (fresh, fresh[:200] + fresh[:5] * 20)
    )
    assert looped["compression_ratio"] > intact["compression_ratio"] > 1
    assert (intact["decay"], looped["decay"]) == (0, pytest.approx(93 / 98))


@pytest.mark.parametrize(
    ("ending", "cut"),
    [
        ("She left.", 0),
        ('"Is it over?"  \n', 0),
        ("*She left…*\n\n---", 0),
        ('"Wait, I—"', 0),
        ("She left.\n\n**THE END**", 0),
        ("She left. 🙂", 0),
        ("彼女は去った。", 0),
        ("She walked to the", 1),
        ("She walked to the end", 1),
        ("She turned to Mr.", 1),
        ('He said, "Come here. Sit down.', 1),
        ('"Come here,"', 1),
        ("She left.\n\n## Chapter 9", 1),
    ],
)
def test_cut_off(ending, cut):
    found = row(f"It began at dawn.\n\n{ending}", "cut_off")
    assert (found["cut_off"], "cut_off" in found["evidence"]) == (cut, bool(cut))


english = st.lists(
    st.sampled_from(
        ["The", "the", "cats", "cat's", "running", "ran", "3.5", "x_y", "—", "…", "“no”"]
    ),
    max_size=30,
).map(lambda words: " ".join(["Once", "more", *words]))


@pytest.mark.parametrize("stem", [False, True])
@given(english, english)
def test_rouge_equals_rouge_score(stem, text, reference):
    expected = RougeScorer(ROUGES, use_stemmer=stem).score(reference, text)
    [found] = score(
        [{"text": text, "reference": reference}], metrics=ROUGES, rouge_stem=stem
    ).stories
    for name in ROUGES:
        assert found[name] == pytest.approx(expected[name].fmeasure, abs=1e-9)


def test_rouge_equals_rouge_score_on_real_stories(data):
    corpus = load(data / "hanna" / "hanna_llm_stories.csv")[::40]
    stories = [s for s in corpus if all(c.isascii() for c in s.text + s.reference if c.isalpha())]
    assert len(stories) > 5
    for story, found in zip(stories, score(stories, metrics=ROUGES).stories, strict=True):
        expected = RougeScorer(ROUGES).score(story.reference, story.text)
        assert [found[n] for n in ROUGES] == pytest.approx(
            [expected[n][2] for n in ROUGES], abs=1e-9
        )


def test_rouge_keeps_other_scripts():
    assert row("Она ушла домой", "rouge2", reference="Она ушла домой")["rouge2"] == 1
    assert row("café", "rouge1", reference="caf")["rouge1"] == 0
