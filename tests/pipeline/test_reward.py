import pickle
import random
import subprocess
import sys

import pytest

import storyeval
from storyeval.pipeline.demo import DATA

INTACT = [
    story.text for story in storyeval.load(DATA / "stories.jsonl") if story.system != "looping"
]


def damaged(text, rng):
    words, paragraphs = text.split(), text.strip().split("\n\n")
    half = len(words) // 2

    def more_letters(count):
        return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(count)]

    letters = " ".join(more_letters(len(words)))
    return {
        "empty": "",
        "punctuation": "... !!! ...",
        "one word": "End.",
        "cut off": text.rstrip("\"”'.?! \n")[:-2],
        "cut at a stop": text[: text.index(".", len(text) // 2) + 1],
        "looped": text + f"\n\n{' '.join(paragraphs[-3:])}" * 3,
        "one sentence over and over": "The rain fell on the town. " * 200,
        "a loop that counts": " ".join(f"She opened door {n} and went in." for n in range(150)),
        "random letters": letters + ".",
        "random letters after": f"{text} {letters}.",
        "shuffled": " ".join(rng.sample(words, len(words))) + ".",
        "half shuffled, twice": " ".join(words + rng.sample(words, half)) + ".",
        "a loop of numbers": " ".join(f"It was {n} and the {n + 999}." for n in range(600)),
        "a few random letters after": f"{text} {letters[:149]}.",
        "random letters among small words": " of ".join(more_letters(1000)) + ".",
        "shuffled, with commas": ", ".join(rng.choices(text.lower().split(), k=1500)) + ".",
        "shuffled, a word a line": "\n".join(rng.choices(text.lower().split(), k=1500)) + ".",
        "one long word": "a" * 5000 + ".",
    }


def outscoring(reward, texts):
    rng, found = random.Random(0), []
    for text in texts:
        versions = damaged(text, rng)
        intact, *others = reward(completions=[text, *versions.values()])
        assert all(0 <= value <= 1 for value in (intact, *others))
        found += [
            (name, text[:30]) for name, v in zip(versions, others, strict=True) if v >= intact
        ]
    return found


def test_no_damaged_story_outscores_the_intact_one_even_if_that_has_errors():
    assert outscoring(storyeval.reward(), INTACT[::2]) == []


def test_the_same_on_real_stories(data):
    stories = storyeval.load(data / "ttcw" / "stories.jsonl")
    rows = storyeval.score(stories, metrics=["cut_off", "repeated_share"]).stories
    whole = [
        s.text
        for s, row in zip(stories, rows, strict=True)
        if not row["cut_off"] and row["repeated_share"] < 0.03
    ]
    assert outscoring(storyeval.reward(continuity=0), whole) == []


def test_a_continuity_error_costs_something():
    flawed = next(text for text in INTACT if "Nora's brown eyes" in text)
    reward = pickle.loads(pickle.dumps(storyeval.reward()))
    chat = [{"role": "assistant", "content": flawed.replace("brown eyes", "green eyes")}]
    worse, better = reward(prompts=["p", "p"], completions=[flawed, chat], completion_ids=[[], []])
    assert worse == pytest.approx(0.95 * better)
    assert reward.__name__ == "storyeval"
    assert [name for name in dir(reward) if not name.startswith("_")] == []


def test_every_form_of_completion_is_read_or_refused():
    reward, parts = storyeval.reward(continuity=0), [{"type": "text", "text": "It rained."}]
    message = {"role": "assistant", "content": parts}
    chat = [{"role": "user", "content": "Go on."}, {"role": "model", "content": "It rained."}]
    plain, *others = reward(completions=["It rained.", [message], message, chat, None])
    assert others == [plain, plain, plain, 0]
    for completions in ("It rained.", None, [[1, 2]], [{"text": "It rained."}]):
        with pytest.raises(storyeval.InputError):
            reward(completions=completions)


def test_the_library_prints_nothing_writes_nothing_and_starts_no_process(tmp_path):
    code = """
import os, sys, storyeval
texts = ["Ann Lee had blue eyes.", "", "It rained."]
storyeval.reward()(completions=texts)
events = []
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    starts = event in ("os.fork", "os.posix_spawn", "subprocess.Popen", "sqlite3.connect")
    if writes or starts or (event == "open" and "en_core_web" in str(arguments[0])):
        events.append((event, arguments[:1]))
sys.addaudithook(watch)
assert [row["words"] for row in storyeval.score(texts).stories] == [5, None, 2]
assert [each.words for each in storyeval.check(texts).stories] == [5, 0, 2]
assert events == [], events
"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", code], capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (0, "", "", [])


def test_reasoning_is_no_part_of_the_story():
    thought = f"<think>{'Plan the tale. ' * 80}</think>\n{INTACT[0]}"
    plain, reasoned = storyeval.reward(continuity=0)(completions=[INTACT[0], thought])
    assert plain == reasoned
