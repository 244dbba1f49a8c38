import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.cli.check import show
from storyeval.continuity import linter, llm
from storyeval.continuity.api import CheckResult, check
from storyeval.continuity.filters import ignored_ids
from storyeval.core import InputError
from tests.support.editor import by_rule, editor, verdicts, without_rules

HAT = "Ann's hat is red.\nAnn's hat is blue.\n"
SAVED = Path(__file__).parents[1] / "fixtures" / "check" / "result-v1.json"


@pytest.fixture(autouse=True, scope="module")
def _one_rule():
    with pytest.MonkeyPatch.context() as monkeypatch:
        without_rules(monkeypatch, by_rule)
        yield


def test_the_frame_has_both_sides_and_where_they_stand(write):
    draft, bible = write("draft.txt", "Ann's hat is red."), write("b.md", "## Ann\n- hat: blue")
    [row] = check(draft, bible=bible).to_frame().to_dict("records")
    assert (row["earlier"], row["later"]) == ("Ann: hat: blue", "Ann's hat is red.")
    assert (row["earlier_where"], row["later_where"]) == ("b.md:2", "draft.txt:1")


def test_the_cache_keeps_a_result_for_its_own_canon(write, tmp_path, monkeypatch):
    def run(canon):
        bible = write("b.md", f"## Ann\n- hat: {canon}")
        return check(["Ann's hat is red."], bible=bible, cache=tmp_path).stories

    blue, red = run("blue"), run("red")
    assert (len(blue[0].findings), red[0].findings) == (1, ())
    monkeypatch.delattr("storyeval.continuity.linter.analyse")
    assert run("blue") == blue


def test_a_cached_result_takes_the_name_of_the_story_that_is_checked(tmp_path, monkeypatch):
    def run(name, cache):
        rows = [
            {"id": name, "system": name, "text": HAT},
            {"id": "b", "system": "b", "text": "It rained."},
        ]
        return check(rows, cache=cache).to_dict()

    expected = run("renamed", cache=False)
    run("first", cache=tmp_path)
    monkeypatch.delattr("storyeval.continuity.linter.analyse")
    assert run("renamed", cache=tmp_path) == expected


@pytest.mark.parametrize("model", [None, editor(), editor(verify=verdicts(), review="?")])
def test_a_result_opens_from_its_json(write, model):
    rows = [{"system": "a", "text": HAT}, {"system": "b", "text": "Bo's cap is red. \ud800"}]
    bible = write("b.md", "## Bo\n- cap: blue")
    document = check(rows, model=model, bible=bible, since=rows[::-1]).to_dict()
    assert CheckResult.model_validate(json.loads(json.dumps(document))).to_dict() == document


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == old


def test_the_check_of_a_version_1_run_opens_whole():
    document = json.loads((SAVED.parents[1] / "run-v1" / "check.json").read_text(encoding="utf-8"))
    result = CheckResult.model_validate(document)
    assert result.finding_count == sum(len(row["findings"] or ()) for row in document["stories"])
    assert holds(result.to_dict(), document)
    assert (
        "false has not been measured" in result.coverage.describe()
    )  # its precision was on planted errors


def test_a_notebook_says_how_often_findings_are_false_and_how_much_is_missed(monkeypatch):
    measured = replace(linter.COVERAGE, precision=0.75, findings_judged=20, recall=0.1)
    monkeypatch.setattr(linter, "COVERAGE", measured)
    said = "25% of its 20 findings in unedited stories were false, and it missed 90% of known"
    assert said in check([HAT])._repr_html_()


def test_a_models_figures_say_what_they_were_measured_on_or_that_they_were_not():
    assert "in stories with planted errors were false" in llm.COVERAGE["atlas"].describe()
    assert "%" not in llm.COVERAGE["direct"].describe()


def test_a_lower_threshold_is_suggested_only_if_it_would_show_more():
    result = check([HAT])
    assert result.finding_count == 1
    assert not any("min_confidence" in text for text in (result.summary, *result.notes))


def test_a_python_caller_is_told_of_keywords():
    result = check([HAT, "Di's box is red. Di's box is tan."])
    assert "model='MODEL'" in result.summary
    assert "min_confidence=0" in {note.code: note for note in result.notes}["doubtful_hidden"]


def test_a_bible_never_replaces_the_manuscript(write):
    draft = write("draft.md", HAT)
    with pytest.raises(InputError, match="not a bible that storyeval wrote"):
        check(draft).write_bible(draft)


def test_ids_in_a_list_are_checked_as_those_in_a_file_are():
    [name] = check([HAT]).to_frame()["id"]
    assert check([HAT], ignore=[name.upper()]).to_frame().empty
    with pytest.raises(InputError, match="not a finding's id"):
        check([HAT], ignore=["the hat"])


def test_an_option_of_model_calls_is_refused_offline():
    with pytest.raises(InputError, match=r"^max_calls .* model='MODEL'"):
        check([HAT], max_calls=5)


def test_a_longer_ignore_list_is_no_change_of_method():
    notes = check([HAT], since=check([HAT]), ignore=["0123456789"]).notes
    assert [note.code for note in notes] == ["unused_ignore_ids"]


def test_what_was_ignored_in_the_earlier_draft_is_not_new():
    earlier = check([HAT], ignore=check([HAT]).to_frame()["id"])
    assert list(check([HAT], since=earlier).to_frame()["status"]) == ["still_there"]


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@given(
    st.data(), st.sampled_from([None, True, -1, "0.5", "\ud800", float("inf"), [], {}, [[]], ...])
)
def test_a_damaged_saved_check_is_used_or_refused(tmp_path_factory, data, junk):
    document = json.loads(SAVED.read_text(encoding="utf-8"))
    holder, key = data.draw(st.sampled_from(list(slots(document))))
    holder.pop(key) if junk is ... else holder.__setitem__(key, junk)
    folder = tmp_path_factory.mktemp("saved")
    (folder / "old.json").write_text(json.dumps(document), encoding="utf-8")
    with suppress(InputError):
        result = check(["It rained."], since=folder / "old.json")
        show(result)
        result.write_page(folder / "page.html")
        assert result.stories[0].findings == ()


@given(
    st.lists(
        st.sampled_from(
            [b"0123456789", b"# format: ", b"1", *(bytes([b]) for b in b"#,\r\n \0\x0c\xff")]
        )
    )
)
def test_any_ignore_file_gives_its_ids_or_is_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("ignore") / "ids"
    path.write_bytes(b"".join(pieces))
    with suppress(InputError):
        assert ignored_ids(path) <= {"0123456789", "1111111111"}
