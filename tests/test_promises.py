"""No exported name, argument, flag or JSON key is ever lost, and none is added by accident.

To record additions: STORYEVAL_PROMISE=1 pytest tests/test_promises.py
"""

import inspect
import json
import os
import re
import shlex
from collections import defaultdict
from pathlib import Path

import click

import storyeval
from storyeval.cli import app, execute
from storyeval.llm import CallOptions
from storyeval.reports.run import MODELS
from tests.support.examples import ROOT, lay_out_files, use_stand_ins

RECORDS = Path(__file__).parent / "fixtures" / "promises"

MODEL = "openai:any"
COMMAND_LINES = f"""
inspect stories.jsonl
score stories.jsonl --out scores.csv
check draft-2.txt --since draft-1.txt
check stories.jsonl
check draft.txt --model {MODEL}
graph draft.txt
judge stories.jsonl --model {MODEL} --pairwise --out judged.csv
judge stories.jsonl --model {MODEL} --rubric hanna
selftest stories.jsonl --model {MODEL} --stories 3
rank judged.csv --human labels.csv --resamples 100
rank ratings.csv --stories stories.jsonl --resamples 100
validate --human labels.csv --judge judged.csv --resamples 100
validate --human people.csv --judge judge.csv --stories stories.jsonl --resamples 100
calibrate --human people.csv --judge judges.csv --judge metrics.csv --out p.json --resamples 100
annotate stories.jsonl --pairs-from judged.csv --out page.html
generate prompts.txt --model {MODEL} --out written.jsonl
export premises stories.jsonl --out premises/train.jsonl
gym run --models {MODEL} --user-model {MODEL} --judges {MODEL} --turns 1 --out sweep
authorship stories.jsonl --methods svm --folds 2
run stories.jsonl --out run --skip check --metrics words
compare prompts.txt --model {MODEL} --systems single-pass,plan --skip check --out compared
report run
diff run run
"""
# These hold another command's whole document.
NESTED = re.compile(r"(run|compare|report)\.(score|generate)|gym\.(leaderboards|people|validation)")
# The keys of these are names of metrics, criteria or events, which depend on the input.
BY_NAME = re.compile(r".*\.(intervals|scores|reasons|events)|score\.stories\.evidence")


def hold_to_record(name, found):
    path = RECORDS / f"{name}.json"
    record = json.loads(path.read_text(encoding="utf-8"))
    promised = {(subject, item) for subject, items in record.items() for item in items}
    present = {(subject, item) for subject, items in found.items() for item in items}
    assert not promised - present, "these were promised, and programs depend on them"
    if os.environ.get("STORYEVAL_PROMISE"):
        lines = (f"{json.dumps(key)}: {json.dumps(sorted(found[key]))}" for key in sorted(found))
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    else:
        assert not present - promised, f"these would be promised for good. {__doc__}"


def arguments_of(function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            yield from CallOptions.__optional_keys__ - {"replay", "session"}
        else:
            yield each.name if each.kind is each.KEYWORD_ONLY else f"{each.name}@{place}"


def test_names_and_arguments():
    exported = {name: getattr(storyeval, name) for name in storyeval.__all__}
    made_by_users = (storyeval.ModelSpec, storyeval.Story)
    arguments = {
        name: set(arguments_of(value))
        for name, value in exported.items()
        if inspect.isfunction(value) or value in made_by_users
    }
    hold_to_record("python", {"storyeval": set(exported), **arguments})


def test_results_have_the_attributes_that_the_manual_lists():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    found = {}
    for name, listed in re.findall(r"^\| \[.*?\) \| `(\w+)`.*? \| (.*) \|$", page, re.M):
        kind = getattr(storyeval, name)
        common = () if name == "Corpus" else ("to_dict", "to_frame", "failures")
        found[name] = {*re.findall(r"`(\w+)`", listed), *common}
        declared = getattr(kind, "model_fields", None) or kind.__dataclass_fields__
        assert found[name] <= {*dir(kind), *declared}
    hold_to_record("attributes", found)


def flags_of(command, name):
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option)]
    found = {name: {flag for each in options for flag in [*each.opts, *each.secondary_opts]}}
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= flags_of(command.get_command(context, child), f"{name} {child}")
    return found


def test_commands_and_flags():
    hold_to_record("flags", flags_of(app, "storyeval"))


def gather_keys(value, path, found):
    if isinstance(value, list):
        for item in value:
            gather_keys(item, path, found)
    elif isinstance(value, dict) and not NESTED.fullmatch(path):
        for key, item in value.items():
            name = "*" if BY_NAME.fullmatch(path) else key
            found[path].add(name)
            gather_keys(item, f"{path}.{name}", found)


def stage_documents(command, document):
    """The documents in a command's output that a run folder may store."""
    held = document if command in ("run", "compare", "report") else {command: document}
    return {stage: each for stage, each in held.items() if stage in MODELS}


def test_json_keys(tmp_path, monkeypatch, capsys):
    use_stand_ins(tmp_path, monkeypatch)
    lay_out_files()
    found = defaultdict(set)
    for arguments in map(shlex.split, COMMAND_LINES.strip().splitlines()):
        status = execute([*arguments, "--json"])
        out, err = capsys.readouterr()
        assert status in (0, 3), (arguments, err)
        document = json.loads(out)
        assert {"failures", "pending"} <= document.keys(), arguments
        gather_keys(document, arguments[0], found)
        for stage, stored in stage_documents(arguments[0], document).items():
            assert MODELS[stage].model_validate(stored).to_dict() == stored, (arguments, stage)
    hold_to_record("json", found)
