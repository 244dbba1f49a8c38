"""Downloads and `dataset:NAME`, on a small set that is made here."""

import json
from dataclasses import replace

import pytest

import storyeval
from storyeval.core.files import file_sha256
from storyeval.corpus.prompts import load_prompts
from storyeval.datasets import DATASETS, Dataset
from storyeval.datasets.download import MIRROR
from storyeval.datasets.sets import rows
from storyeval.labels.reader import load_labels

STORIES = [
    rows.story(f"{system}{n}", system, f"p{n}", f"Write story {n}.", f"Tale {n}. {text}")
    for n in range(6)
    for system, text in (("a", "It ended."), ("b", "It went on for a while longer."))
]


def load(folder):
    stories = rows.read_rows(folder / "data/stories.jsonl")
    labels = [rows.rating(s, "r1", "overall", 1 + len(s["text"]) % 5) for s in stories]
    judges = [rows.rating(s, "robot", "overall", n % 5 + 1) for n, s in enumerate(stories)]
    return {"stories": stories, "labels": labels, "judges": rows.of_kind("judge", judges)}


@pytest.fixture(autouse=True)
def published(cache, write, monkeypatch):
    file = write("mirror/ann/tales/c0ffee/data/stories.jsonl", STORIES)
    about = {"citation": "Ann, 2020, “Tales”", "repository": "ann/tales"}
    tiny = replace(DATASETS["ttcw"], name="tiny", commit="c0ffee", load=load, **about)
    monkeypatch.setitem(DATASETS, "tiny", tiny)
    monkeypatch.setattr(Dataset, "checksums", {"data/stories.jsonl": file_sha256(file)})
    return file


def test_a_set_is_downloaded_once(serve, tmp_path):
    server = serve(tmp_path / "mirror")
    assert [story.text for story in storyeval.load("dataset:tiny")] == [s["text"] for s in STORIES]
    assert len(load_labels("dataset:tiny").frame) == 12
    assert server.asked == ["/ann/tales/c0ffee/data/stories.jsonl"]


@pytest.mark.parametrize(
    "fault", ["wrong checksum", "answered 404", "broke off", "no connection", "No such file"]
)
def test_a_failed_download_is_explained_and_keeps_nothing(
    fault, serve, published, cache, tmp_path, cli, monkeypatch
):
    server, original = serve(tmp_path / "mirror"), published.read_bytes()
    server.breaks_off = fault == "broke off"
    if fault == "wrong checksum":
        published.write_bytes(original + b"\n")
    elif fault == "answered 404":
        published.unlink()
    elif fault == "no connection":
        server.shutdown()
        server.server_close()
    elif fault == "No such file":
        monkeypatch.setenv(MIRROR, str(tmp_path / "elsewhere"))
    outcome = cli("datasets", "tiny", "--out", tmp_path / "saved")
    assert outcome.status == 2
    assert fault in outcome.err
    assert not cache.exists()
    assert not (tmp_path / "saved").exists()

    published.write_bytes(original)
    serve(tmp_path / "mirror")
    assert cli("inspect", "dataset:tiny").status == 0


def test_each_place_takes_the_table_that_it_needs(cli):
    assert [(each.id, each.columns) for each in load_prompts("dataset:tiny")][1] == ("p1", {})
    assert set(load_labels("dataset:tiny").frame["rater"]) == {"r1"}
    assert set(load_labels("dataset:tiny/judges").frame["rater"]) == {"robot"}
    sources = "--human", "dataset:tiny", "--judge", "dataset:tiny"
    printed = cli("validate", *sources, "--resamples", 0).out
    assert "robot (judge)" in printed
    assert "length (baseline)" in printed


def test_a_set_may_be_listed_and_renamed_as_a_file_may():
    assert storyeval.load(["old=dataset:tiny"]).systems == ("old/a", "old/b")
    assert len(storyeval.load(["dataset: a story of numbers", "dataset:tiny was its name"])) == 2


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("dataset:hana", "hanna, ttcw"),
        ("dataset:lamp/judges", "dataset:lamp/labels"),
        ("dataset:eqbench-longform", "no labels by people"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(source, advice):
    with pytest.raises(storyeval.InputError, match=advice):
        storyeval.validate(source, "dataset:tiny")


def test_a_run_cites_a_set_that_gave_only_the_labels(write, tmp_path, cli):
    corpus = write("mine.jsonl", STORIES)
    options = "--skip", "check", "--metrics", "words", "--out", tmp_path / "run"
    assert cli("run", corpus, "--human", "dataset:tiny", *options).status == 0
    inputs = json.loads((tmp_path / "run/manifest.json").read_text())["inputs"]
    assert [each["name"] for each in inputs] == ["mine.jsonl", "dataset:tiny/labels"]
    assert "tiny (Ann, 2020, “Tales”" in (tmp_path / "run/report.html").read_text()


def test_listing_downloads_nothing(cli, cache):
    listed = cli("datasets", "--json").json["datasets"]
    assert [each["name"] for each in listed] == list(DATASETS)
    assert not cache.exists()


def test_a_saved_set_reads_back_and_replaces_no_other_file(tmp_path, write):
    for _ in range(2):
        storyeval.save_dataset("tiny", out=tmp_path / "saved")
    assert list(storyeval.load(tmp_path / "saved/stories.jsonl")) == [
        *storyeval.load("dataset:tiny")
    ]
    assert "Ann, 2020" in (tmp_path / "saved/README.txt").read_text(encoding="utf-8")

    own = write("mine/labels.csv", "my own")
    with pytest.raises(storyeval.InputError, match="would be overwritten"):
        storyeval.save_dataset("tiny", out=own.parent)
    assert list(own.parent.iterdir()) == [own]
