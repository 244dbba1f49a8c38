import pytest

import storyeval
from storyeval import InputError, load
from storyeval.labels.reader import load_labels
from tests.generators.troupe import Troupe
from tests.support.scripted import Scripted


def generated(model):
    return storyeval.generate(["A door", "A key"], systems=["single-pass"], model=model, words=100)


def test_generated_stories_are_a_corpus_and_the_missing_ones_are_told():
    model = Troupe()
    model._script = lambda prompt: OSError("down") if "A key" in prompt else model.answer(prompt)
    corpus = load(generated(model))
    assert [(story.system, story.prompt) for story in corpus] == [("single-pass", "A door")]
    assert corpus.notes[0].code == "unfinished_stories"


def test_a_judges_verdicts_are_labels():
    stories = [{"system": name, "prompt": "A door", "text": f"{name} shut it."} for name in "xy"]
    table = load_labels(storyeval.judge(stories, model=Scripted(lambda prompt: "[[A]]")))
    assert (table.kind, set(table.frame["left"])) == ("votes", {"x", "y"})


def test_scores_are_labels():
    table = load_labels(storyeval.score(["It shut."], metrics=["words"]))
    assert table.frame[["criterion", "score"]].to_numpy().tolist() == [["words", 2]]


def test_a_result_with_nothing_to_read_says_why():
    failed = generated(Scripted(lambda prompt: OSError("down")))
    with pytest.raises(InputError, match=r"no finished story.*down"):
        load(failed)
    with pytest.raises(InputError, match="GenerateResult holds no labels"):
        load_labels(failed)
    with pytest.raises(InputError, match="ScoreResult holds no stories"):
        load(storyeval.score(["It shut."], metrics=["words"]))
