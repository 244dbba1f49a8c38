"""Every page's examples run, in order, in a folder of example files and with a stand-in model."""

import re
import shlex
from pathlib import Path

import pytest

import storyeval
from storyeval.cli import execute
from tests.support.examples import PROSE, ROOT, lay_out_files, use_stand_ins

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# These wait for a person, a cluster or an adapter that only `trl` makes. Other tests cover them.
NOT_HERE = re.compile(r"\bplayed\b|both/human|--scheduler|-adapter")


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    lines = [line for line in lines if line.startswith("storyeval ") and not NOT_HERE.search(line)]
    return [shlex.split(line.replace(" MODEL", " openai:any"), comments=True)[1:] for line in lines]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    use_stand_ins(tmp_path, monkeypatch)
    lay_out_files(people_vote=page.stem in ("README", "judges"))
    if page.stem == "reports":
        storyeval.run("stories.jsonl", "runs/v1", judge="openai:gpt-4.1", cache=False)
    names = {"storyeval": storyeval, "my_model": lambda messages: PROSE[0]}
    for language, block in examples(page):
        if file := re.match(r"# (\w+\.py)\n", block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        else:
            for arguments in commands(block):
                assert execute(arguments) in (0, 1, 3), (arguments, capsys.readouterr().err[-500:])


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted((ROOT / "metrics").glob("*.md"))], ids=lambda page: page.stem
)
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
