"""Every page's examples run, in order, in a folder of example files and with a stand-in model."""

import re
import shlex
from pathlib import Path

import pytest

from docs import build_flags
from storyeval.cli import execute
from tests.support.examples import PROSE, ROOT, lay_out_files, use_stand_ins

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = [
    ROOT / "CHANGELOG.md",
    ROOT / "benchmarks" / "README.md",
    ROOT / "reports" / "comparison" / "README.md",
    *sorted(ROOT.glob("metrics/*.md")),
]

# These wait for a person, a cluster or an adapter that only `trl` makes. Other tests cover them.
NOT_HERE = re.compile(r"\bplayed\b|both/human|--scheduler|-adapter")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", text, re.M | re.S)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    lines = [line for line in lines if line.startswith("storyeval ") and not NOT_HERE.search(line)]
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("page", [page for page in MANUAL if examples(page)], ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    use_stand_ins(tmp_path, monkeypatch)
    lay_out_files(people_vote=page == ROOT / "README.md")
    names = {"my_model": lambda messages: PROSE[0]}
    for language, block in examples(page):
        # A block whose first line is a file's name is that file.
        if file := re.match(r"# ([\w-]+\.(?:py|toml))\n", block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            for arguments in commands(block):
                assert execute(arguments) in (0, 1, 3), (arguments, capsys.readouterr().err[-500:])


@pytest.mark.parametrize("page", [*MANUAL, *OTHER_PAGES], ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_the_page_of_flags_is_current():
    page = build_flags.PAGE.read_text(encoding="utf-8")
    assert page == build_flags.render(), "Run `python docs/build_flags.py`."


def test_the_contents_list_every_page():
    contents = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/*/*.md")]
    assert [page for page in pages if f"({page})" not in contents] == []
