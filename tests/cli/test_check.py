import base64
import gzip
import json
import re
from pathlib import Path

import docx
import pytest

from tests.support.editor import answer, by_rule, without_rules
from tests.support.scripted import answer_batch

FIXTURES = Path(__file__).parents[1] / "fixtures" / "check"
HAT = "Ann's hat is red.\nAnn's hat is blue.\n"
CAP = "Bo's cap is grey.\nBo's cap is pink.\n"
BAG = "Cy's bag is black.\nCy's bag is white.\n"
DOUBTFUL = "Di's box is red.\nDi's box is tan.\n"
FRENCH = "Elle ouvrit la porte et regarda la mer, qui montait sous un ciel bas. " * 6


@pytest.fixture(autouse=True)
def _one_rule(monkeypatch):
    without_rules(monkeypatch, by_rule)


def findings(outcome):
    return outcome.json["stories"][0]["findings"]


def codes(outcome):
    return [each["code"] for each in outcome.json["note_codes"]]


def prose(outcome):
    return " ".join(outcome.out.split())


def test_a_finding_shows_both_passages_as_file_and_line(cli, write):
    path = write("draft.txt", f"It rained.\n\n{HAT}")
    outcome = cli("check", path)
    assert outcome.status == 0
    head, earlier, later = outcome.out.splitlines()[:3]
    assert head.startswith(f"{path}:4: Ann's hat is red, then blue. (object, confidence 0.90, id ")
    assert [earlier, later] == [f"  {path}:3: Ann's hat is red.", f"  {path}:4: Ann's hat is blue."]


def test_chapters_are_cited_by_their_own_files_and_lines(cli, write):
    one = write("book/1.txt", "It rained.\r\nAnn's hat is red.\r\n")
    two = write("book/2.txt", "\n\nAnn's hat is blue.")
    shown = cli("check", one.parent, "--chapters").out.splitlines()
    assert [line.split(": ")[0].strip() for line in shown[1:3]] == [f"{one}:2", f"{two}:3"]


def test_a_path_within_the_working_folder_is_stored_as_given(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(write("book/1.txt", HAT).parents[1])
    for given, stored in (
        ("book/1.txt", "book/1.txt"),
        (f"../{tmp_path.name}/book/1.txt", "1.txt"),
    ):
        [finding] = findings(cli("check", given, "--json"))
        assert finding["evidence"][0]["where"] == f"{stored}:1"


@pytest.mark.parametrize("flags", [[], ["--chapters"]])
def test_nothing_that_is_stored_names_the_users_folders(cli, write, tmp_path, flags):
    book = write("private/book/1.txt", HAT + CAP).parent
    flags = [book, *flags, "--bible", write("private/canon.md", "## Bo\n- cap: pink")]
    out = tmp_path / "out"
    for bible in ("bible.md", "bible.json"):
        saved = cli(
            "check", *flags, "--json", "--out", out / "p.html", "--write-bible", out / bible
        )
    assert cli("run", *flags, "--metrics", "words", "--out", out / "run").status == 0
    texts = [saved.out, cli("graph", *flags[:-2], "--json").out]
    texts += [path.read_text(encoding="utf-8") for path in out.rglob("*") if path.is_file()]
    packs = re.findall(r'application/gzip" id="[\w-]+">(.*?)<', "".join(texts))
    texts += [gzip.decompress(base64.b64decode(pack)).decode() for pack in packs]
    assert "canon.md:2" in texts[-1]
    assert not [text for text in texts if "private" in text]


def test_an_empty_list_does_not_read_as_a_clean_book(cli, write):
    outcome = cli("check", write("draft.txt", "Nothing happens."), "--strict")
    assert outcome.status == 0
    for words in (
        "0 findings in 1 story",
        "looks for",
        "false",
        "known errors",
        "may still",
        "--model",
    ):
        assert words in prose(outcome)


def test_strict_fails_on_what_is_shown(cli, write):
    path = write("draft.txt", DOUBTFUL)
    quiet = cli("check", path, "--strict", "--json")
    assert (quiet.status, codes(quiet)) == (0, ["doubtful_hidden"])
    assert quiet.json["stories"][0]["doubtful"] == 1
    assert cli("check", path, "--strict", "--min-confidence", "0").status == 1


def test_an_unreadable_story_has_null_findings_and_fails_even_strict(cli, write):
    rows = [{"id": "a", "text": "Fine."}, {"id": "b", "text": " "}]
    outcome = cli("check", write("stories.jsonl", rows), "--json", "--strict")
    assert outcome.status == 3
    assert [row["findings"] for row in outcome.json["stories"]] == [[], None]


def test_ignored_findings_pass_the_gate_after_edits_and_a_new_name(cli, write):
    [finding] = findings(cli("check", write("draft.txt", HAT), "--json"))
    ignore = write("ignore", f"{finding['id'].upper()}  # meant\r\nabcdef0123\r\n")
    revised = write("final.txt", f"A new opening.\n\n{HAT}")
    outcome = cli("check", revised, "--ignore", ignore, "--strict", "--json")
    assert (outcome.status, findings(outcome)) == (0, [])
    assert outcome.json["stories"][0]["ignored"] == [finding["id"]]
    assert codes(outcome) == ["findings_ignored", "unused_ignore_ids"]
    assert "abcdef0123" in outcome.json["notes"][1]


@pytest.mark.parametrize("saved", [None, "old.json", "result.txt"])
def test_since_sorts_findings_into_new_still_there_and_gone(cli, write, saved):
    old = write("old.txt", HAT + CAP)
    if saved:
        old = write(saved, cli("check", old, "--json").out)
    new = write("new.txt", BAG + CAP)
    story = cli("check", new, "--since", old, "--json").json["stories"][0]
    statuses = {each["entity"]: each["status"] for each in story["findings"] + story["gone"]}
    assert statuses == {"Cy": "new", "Bo": "still_there", "Ann": "gone"}
    shown = cli("check", new, "--since", old).out
    assert "2 findings in 1 story: 1 new, 1 still there, 1 gone." in shown
    assert "[gone] Ann's hat" in shown


def test_what_is_hidden_or_unread_has_not_gone(cli, write):
    path = write("draft.txt", DOUBTFUL)
    old = write("old.json", cli("check", path, "--json", "--min-confidence", "0").out)
    outcome = cli("check", path, "--since", old, "--json")
    assert outcome.json["stories"][0]["gone"] == []
    assert "signature_changed" in codes(outcome)
    assert (
        cli("check", write("e.txt", "."), "--since", old, "--json").json["stories"][0]["gone"]
        is None
    )


def test_the_first_stored_formats_still_open(cli, write):
    old, ignore = FIXTURES / "result-v1.json", FIXTURES / "ignore-v1.txt"
    outcome = cli("check", write("draft.txt", HAT), "--since", old, "--ignore", ignore, "--json")
    assert [each["status"] for each in findings(outcome)] == ["still_there"]
    assert "0123456789 and abcdef0123" in outcome.json["notes"][-1]


def test_text_in_another_language_is_warned_of_unread_and_passes_no_gate(cli, write):
    path = write("mer.txt", FRENCH)
    outcome = cli("check", path, "--json")
    assert (outcome.status, codes(outcome)) == (0, ["not_english"])
    assert outcome.json["notes"][0] in outcome.err
    assert (findings(outcome), outcome.json["stories"][0]["read_share"]) == (None, 0)
    assert outcome.json["systems"][0]["findings_per_10k"] is None
    assert cli("check", path, write("clean.txt", "It rained."), "--strict").status == 1


def test_a_dry_run_passes_no_gate(cli, write):
    path = write("draft.txt", "It rained.")
    assert cli("check", path, "--model", "openai:model", "--dry-run", "--strict").status == 1


def test_chapters_checked_apart_get_a_hint_and_pair_up_with_a_renamed_folder(cli, write):
    for folder in ("v1", "v2"):
        write(f"{folder}/1.txt", HAT)
        new = write(f"{folder}/2.txt", CAP if folder == "v1" else BAG).parent
    shown = prose(cli("check", new, "--since", new.with_name("v1")))
    assert "1 new, 1 still there, 1 gone" in shown
    assert "add --chapters" in shown


def test_a_word_file_with_no_heading_styles_is_cited_by_chapter_and_phrase(cli, tmp_path):
    document = docx.Document()
    for line in ("Chapter 1", "Ann's hat is red.", "Chapter 2: Either/Or", "Ann's hat is blue."):
        document.add_paragraph(line)
    document.save(path := tmp_path / "book.docx")
    [finding] = findings(cli("check", path, "--json"))
    assert [each["where"] for each in finding["evidence"]] == [
        "book.docx, Chapter 1, at “Ann's hat is red.”",
        "book.docx, Chapter 2: Either/Or, at “Ann's hat is blue.”",
    ]


def test_a_hostile_id_stays_text_in_the_terminal_and_the_bible(cli, write, tmp_path):
    rows = [{"id": "a\x1b[2J\n## Forged <b>[x](y)\u202e", "text": HAT}]
    bible = tmp_path / "bible.md"
    shown = cli("check", write("s.jsonl", rows), "--write-bible", bible).out
    for text in (shown, bible.read_text(encoding="utf-8")):
        assert "Forged" in text
        assert not {"\x1b", "\u202e"} & set(text)
        assert "\n## Forged" not in text
    assert "\\<b>\\[x]" in text


@pytest.mark.parametrize("name", ["bible.md", "bible.json"])
def test_a_bible_that_has_been_edited_is_never_replaced(cli, write, tmp_path, name):
    book, bible = write("draft.txt", HAT), tmp_path / name
    cli("check", book, "--write-bible", bible)
    bible.write_bytes(bible.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("check", book, "--write-bible", bible).status == 0
    edited = write(name, bible.read_text().replace("blue", "red")).read_text()
    assert "has been edited" in cli("check", book, "--write-bible", bible).err
    assert bible.read_text() == edited


def test_notes_beside_the_chapters_are_not_taken_for_one(cli, write):
    book = write("book/1.txt", HAT).parent
    refused = cli("check", book, "--chapters", "--write-bible", book / "bible.md")
    assert "would be read as part of the story" in refused.err
    for option, contents in (("--bible", "Ann is tall."), ("--ignore", "0123456789")):
        refused = cli("check", book, "--chapters", option, write("book/notes.txt", contents))
        assert (refused.status, "read as a story too" in refused.err) == (2, True)


def test_a_bible_that_the_offline_check_cannot_use_does_not_pass_in_silence(cli, write):
    outcome = cli(
        "check", write("draft.txt", "It rained."), "--bible", write("b.txt", "Magic is rare.")
    )
    assert "The bible has 1 statement. The offline check uses only" in prose(outcome)


@pytest.mark.parametrize("name", ["bible.md", "bible.json"])
def test_a_written_bible_holds_a_sequel_to_its_facts(cli, write, tmp_path, name):
    book, bible = write("one.txt", "It rained.\nAnn's hat is red."), tmp_path / name
    for _ in range(2):
        assert cli("check", book, "--write-bible", bible).status == 0
    assert "one.txt:2" in bible.read_text()
    assert findings(cli("check", book, "--bible", bible, "--json")) == []
    sequel = write("two.txt", "Years passed.\n\nAnn's hat is blue.")
    [finding] = findings(cli("check", sequel, "--bible", bible, "--json"))
    assert finding["canon"]["quote"] == "Ann: hat: red"
    assert "hat" in bible.read_text().splitlines()[finding["canon"]["line"] - 1]
    assert [(e["start"], e["line"], e["quote"]) for e in finding["evidence"]] == [
        (15, 3, "Ann's hat is blue.")
    ]
    assert (
        f"  {bible}:{finding['canon']['line']}: Ann: hat: red"
        in cli("check", sequel, "--bible", bible).out
    )


def test_a_failed_check_keeps_the_earlier_page(cli, write, tmp_path):
    arguments = ["check", write("draft.txt", HAT), "--out", tmp_path / "page.html"]
    cli(*arguments)
    assert cli(*arguments, "--model", "openai:model", "--max-calls", 0).status == 3
    assert "hat is blue" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert (tmp_path / "page.partial.html").exists()


def test_a_model_is_reached_through_batch_files(cli, write, tmp_path):
    page, batch = tmp_path / "page.html", tmp_path / "batch"
    arguments = ["check", write("draft.txt", HAT), "--model", "openai:model", "--out", page]
    assert "This would take 2 calls" in cli(*arguments, "--dry-run").out
    for _ in range(2):
        assert cli(*arguments, "--batch", batch).status == 3
        assert not page.exists()
        answer_batch(batch, answer)
    assert cli(*arguments, "--batch", batch, "--strict").status == 1
    assert "confidence 0.95" in page.read_text()


@pytest.mark.parametrize(
    ("option", "name", "contents", "complaint"),
    [
        ("--ignore", "ids", "0123456789\nthe hat\n", "line 2: 'the' is not a finding's id"),
        ("--ignore", "ids", "# format: 2\n", "Upgrade"),
        ("--ignore", "ids", None, "no such file"),
        (
            "--since",
            "old.json",
            json.dumps({"stories": [{"id": "a"}], "failures": []}),
            "not the JSON of a check",
        ),
        (
            "--since",
            "old.json",
            json.dumps({"format": 2, "stories": [], "failures": []}),
            "Upgrade",
        ),
        ("--bible", "canon.md", "# Only a heading\n", "states no facts"),
        ("--bible", "canon.md", "<!-- storyeval bible, format 2 -->\nAnn is tall.", "Upgrade"),
        ("--bible", "canon.json", '{"Ann": "tall"}', "A bible looks like"),
        ("--bible", "canon.json", '{"entities": [', "not valid JSON"),
        ("--bible", "canon.md", "Ann is tall.\n<!-- ask", "line 2: this comment is never closed"),
        ("--out", "page.pdf", None, "ends in .html"),
        ("--write-bible", "notes.md", "My own notes.", "not a bible that storyeval wrote"),
        ("--write-bible", "draft.md", HAT, "is an input"),
        ("--batch", "batch", None, "Add --model"),
    ],
)
def test_bad_input_is_refused_in_a_line(cli, write, tmp_path, option, name, contents, complaint):
    path = tmp_path / name if contents is None else write(name, contents)
    outcome = cli("check", write("draft.md", HAT), option, path)
    assert outcome.status == 2
    assert complaint in outcome.err.splitlines()[-1]
    assert path.read_text() == contents if contents else not path.exists()
