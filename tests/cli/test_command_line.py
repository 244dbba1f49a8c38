import subprocess
import sys

import pytest

import storyeval
from storyeval.cli import COMMANDS, execute

HEAVY = {"numpy", "pandas", "torch", "spacy", "openai", "matplotlib", "jinja2", "pydantic"}


def test_help_lists_every_command_and_loads_nothing_heavy():
    code = (
        "import sys; from storyeval.cli import execute; execute(['--help']); "
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(f"  {command} " in done.stdout for command in COMMANDS)
    assert not HEAVY & set(done.stderr.split())


def test_every_exported_name_exists():
    assert all(getattr(storyeval, name) is not None for name in storyeval.__all__)
    with pytest.raises(AttributeError):
        storyeval.no_such_name  # noqa: B018


@pytest.mark.parametrize("command", ["score", "check", "graph", "rank", "report"])
def test_a_missing_file_is_one_line_and_status_two(cli, tmp_path, command):
    outcome = cli(command, tmp_path / "absent.jsonl", "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "absent.jsonl" in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["scroe"],
        ["score"],
        ["score", "x", "--jobs", "0"],
        ["score", "x", "--column", "y"],
        ["rank", __file__, "--column", "rater=a", "--column", "rater=b"],
    ],
)
def test_bad_usage_is_one_line_and_status_two(capsys, arguments):
    assert execute(arguments) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_users_text_cannot_drive_the_terminal(cli, write):
    rows = [
        {"system": "\x1b]0;owned\x07[red]", "id": f"\x1b[2J{n}", "text": "Once." * n}
        for n in (0, 1)
    ]
    outcome = cli("score", write("s.jsonl", rows))
    assert "\\x1b]0;owned\\x07[red]" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


def test_failures_with_one_reason_take_one_line(cli, write):
    rows = [{"id": f"s{n}", "text": "" if n else "It rained."} for n in range(9)]
    outcome = cli("score", write("s.jsonl", rows))
    assert outcome.err.endswith("s1 and 7 more (score): the story is empty\n")


def test_help_cuts_no_summary_and_groups_the_shared_options(cli, capsys):
    assert "..." not in cli("--help").out.partition("Commands:")[2]
    own, _, shared = cli("check", "--help").out.partition("Calling models:")
    assert ("--strict" in own, "--base-url" in own, "--base-url" in shared) == (True, False, True)
    execute(["export", "premises", "--help"])
    assert "Common options:" in capsys.readouterr().out


def test_a_wrong_turn_is_told_the_right_one(cli, write):
    sheet = write("sheet.csv", "story_a,story_b,winner\nIt rained.,It did not.,a\n")
    turns = {
        "Did you mean 'check'?": ("chek", sheet),
        f"--pairs {sheet}": ("judge", sheet, "--model", "local", "--pairwise"),
        "storyeval judge --model openai:x": ("validate", "--human", sheet, "--judge", "openai:x"),
    }
    for remedy, arguments in turns.items():
        outcome = cli(*arguments)
        assert (outcome.status, remedy in outcome.err) == (2, True)
