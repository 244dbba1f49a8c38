import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import storyeval
from storyeval import Story
from storyeval.metrics import compute
from storyeval.pipeline.demo import DATA
from storyeval.runs import cache
from storyeval.runs.parallel import map_stories

STORIES = list(storyeval.load(DATA / "stories.jsonl"))


@pytest.fixture
def measured(monkeypatch):
    """The ids of the stories that are really scored."""
    ids, measure = [], compute._measure_story
    monkeypatch.setattr(compute, "_measure_story", lambda m, s: ids.append(s.id) or measure(m, s))
    return ids


def test_adding_a_system_computes_only_that_system(tmp_path, measured):
    expected = storyeval.score(STORIES).to_dict()
    storyeval.score(STORIES[:20], cache=tmp_path)
    measured.clear()
    assert storyeval.score(STORIES, cache=tmp_path).to_dict() == expected
    assert measured == [story.id for story in STORIES[20:]]


def test_the_key_is_the_declared_inputs_and_the_signature(tmp_path, measured):
    row = {"id": "a", "text": "The cat sat.", "prompt": "Cats", "reference": "A cat sat."}

    def is_computed(change, **options):
        measured.clear()
        storyeval.score([row | change], **{"metrics": ["rouge1"], **options}, cache=tmp_path)
        return bool(measured)

    assert is_computed({})
    assert not is_computed({"id": "b", "system": "other", "prompt": "Dogs"})
    assert is_computed({"reference": "A dog sat."})
    assert is_computed({"segments": [{"start": 0, "end": 3, "kind": "user"}]})
    assert is_computed({}, rouge_stem=True)


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path, measured):
    def interrupt(stage, done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        storyeval.score(STORIES, cache=tmp_path, progress=interrupt)
    storyeval.score(STORIES, cache=tmp_path)
    assert measured == [story.id for story in STORIES]


def test_a_cached_check_is_the_same_and_reads_nothing(tmp_path, monkeypatch):
    expected = storyeval.check(STORIES[10:14], cache=tmp_path).to_dict()
    assert all(story["cast"] and story["scenes"] for story in expected["stories"])
    assert any(story["findings"] for story in expected["stories"])
    monkeypatch.delattr("storyeval.continuity.linter.analyse")
    assert storyeval.check(STORIES[10:14], cache=tmp_path).to_dict() == expected


def lengths(folder, work, texts=("Once.",)):
    memo = cache.Memo(folder, "length|v:1", (), lambda n: n, lambda story, n: n)
    return list(map_stories(work, [Story("s", text) for text in texts], stage="length", memo=memo))


def test_failures_are_tried_again(tmp_path):
    assert lengths(tmp_path, lambda story: 1 / 0)[0].reason.startswith("ZeroDivisionError")
    assert lengths(tmp_path, lambda story: 5) == [5]


def test_a_damaged_or_newer_cache_is_passed_over_and_left_alone(tmp_path, caplog):
    path = tmp_path / cache.FILE_NAME
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    for contents in (path.read_bytes(), b"not a database" * 100):
        path.write_bytes(contents)
        assert lengths(tmp_path, lambda story: 5) == [5]
        assert path.read_bytes() == contents
    assert caplog.text.count("Going on without the cache") == 2


def test_a_damaged_result_is_computed_again(tmp_path):
    lengths(tmp_path, lambda story: 5)
    with closing(sqlite3.connect(tmp_path / cache.FILE_NAME)) as connection, connection:
        connection.execute("UPDATE results SET result = '{'")
    assert lengths(tmp_path, lambda story: 6) == [6]


def test_a_cache_that_outgrows_its_limit_drops_the_oldest(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    lengths(tmp_path, lambda story: 1, "abcd")
    assert lengths(tmp_path, lambda story: 2, "abcd") == [2, 2, 1, 1]


@pytest.mark.parametrize("version", range(1, cache.FORMAT + 1))
def test_every_format_version_opens(tmp_path, version):
    fixture = Path(__file__).parents[1] / "fixtures" / f"results-v{version}.sqlite"
    shutil.copy(fixture, tmp_path / cache.FILE_NAME)
    assert lengths(tmp_path, lambda story: 0) == [5]
