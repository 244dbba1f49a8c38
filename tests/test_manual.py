"""Every page's examples run, in order, in a folder of example files and with a stand-in model."""

import json
import re
import shlex
from pathlib import Path

import pytest

import storyeval
from storyeval.cli import execute
from storyeval.core.files import write_table
from storyeval.llm import Reply
from storyeval.metrics import registry
from storyeval.pipeline.demo import DATA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STORIES = list(storyeval.load(DATA / "stories.jsonl"))
PROSE = [story.text for story in STORIES if story.system == "careful"]

# These wait for a person, a cluster or an adapter that only `trl` makes. Other tests cover them.
NOT_HERE = re.compile(r"\bplayed\b|both/human|--scheduler|-adapter")


class StandIn:
    """Gives the shortest valid reply where there is a form, and else a story."""

    address = fingerprint = "stand-in"

    def __init__(self, *arguments):
        pass

    def send(self, request):
        pick = int(request.id[:6], 16)
        parts = request.form or [PROSE]
        text = "".join(p if isinstance(p, str) else p[pick % len(p)] for p in parts)
        return Reply(text, request.input_tokens, len(text) // 4)

    def close(self):
        pass


def ratings(rater, shift):
    return [
        {"story_id": story.id, "system": story.system, "prompt_id": story.prompt_id}
        | {"rater": rater, "score": 1 + (len(story.text) // 200 + shift * number) % 5}
        for number, story in enumerate(STORIES)
    ]


def votes(rater):
    return [
        {"prompt": a.prompt, "prompt_id": a.prompt_id, "left": a.system, "right": b.system}
        | {"left_id": a.id, "right_id": b.id, "story_a": a.text, "story_b": b.text, "rater": rater}
        | {"winner": "left" if len(a.text) % 7 > len(b.text) % 5 else "right"}
        for a in STORIES
        for b in STORIES
        if a.prompt_id == b.prompt_id and a.system < b.system
    ]


def in_turns(first, second):
    parts = {"part1": first.text, "part2": second.text, "llm_story": f"{first.text} {second.text}"}
    return {"prompt": first.prompt, "author1": first.system, "author2": second.system, **parts}


def lay_out_files(page):
    rows = [story.to_dict() for story in STORIES]
    own = [{"prompt": story.prompt, "text": story.text} for story in STORIES[:5]]
    tables = {
        "stories.jsonl": rows,
        **dict.fromkeys(("mine.jsonl", "my-stories.jsonl", "runs/old.csv", "gold.jsonl"), own),
        **{f"votes{name}.csv": votes(name) for name in ("", "-ann", "-bo")},
        "people.csv": votes("ann") if page.stem in ("README", "judges") else ratings("ann", 0),
        **{
            f"{name}.csv": ratings("judge", 1)
            for name in ("ratings", "judge", "judges", "new-judges")
        },
        **{
            f"{name}.csv": [{"id": s.id, "size": len(s.text)} for s in STORIES]
            for name in ("metrics", "new-metrics")
        },
        "collab.jsonl": [
            in_turns(*pair) for pair in zip(STORIES[:10], STORIES[10:20], strict=True)
        ],
        "labels.csv": votes("ann"),
    }
    for name, table in tables.items():
        write_table(Path(name), table)
    texts = dict.fromkeys(
        ("draft.txt", "draft-1.txt", "draft-2.txt", "novel.txt", "chapters/1.txt"), STORIES[11].text
    )
    texts["new.txt"] = "\n\n".join(story.text for story in STORIES[8:12])
    texts["prompts.txt"] = STORIES[0].prompt
    texts["canon.md"] = "Nora Marlow has green eyes."
    texts["continuity-ignore.txt"] = "# format: 1\n"
    texts |= {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("judges/*.toml")}
    chat = [{"role": "user", "content": "Tell me one."}, {"role": "assistant", "content": PROSE[0]}]
    texts["simulation.jsonl"] = json.dumps({"messages": chat})
    for name, text in texts.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    if page.stem == "reports":
        storyeval.run("stories.jsonl", "runs/v1", judge="openai:gpt-4.1", cache=False)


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
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr("storyeval.generators.registry._registered", {})
    monkeypatch.setattr("storyeval.cli.options._cores", lambda: 1)
    for backend in ("Server", "Local"):
        monkeypatch.setattr(f"storyeval.llm.session.{backend}", StandIn)
    # The default encoder is too large a download for a test.
    monkeypatch.setattr(registry, "DEFAULT_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
    lay_out_files(page)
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
