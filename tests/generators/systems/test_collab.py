import json

import pytest

from storyeval.generators.api import generate
from storyeval.generators.systems.collab import clean_part
from tests.generators.troupe import PROMPT, Troupe, inside, parts, prose, run
from tests.support.scripted import batch_requests, completion


def test_authors_take_turns_and_each_span_keeps_its_author():
    authors = {f"author.{n}": Troupe(f"model{n}") for n in range(1, 6)}
    story = run("collab", Troupe(), words=900, roles=authors).story
    written = [(model.__name__, prose(model.prompts[0])) for model in authors.values()]
    assert parts(story, "author") == written
    assert {len(text.split()) for _, text in written} == {180}
    assert authors["author.2"].settings[0]["max_tokens"] == 260
    ends = ["bring it to its end" in model.prompts[0] for model in authors.values()]
    assert ends == [False] * 4 + [True]


def test_a_later_author_sees_only_a_summary_and_the_last_sentence():
    model = Troupe(writer=lambda prompt: f"{prose(prompt)} The door shut.")
    run("collab:authors=2", model, f"[ WP ] {PROMPT}")
    first, second = model.asked("writer")
    assert inside("prompt", first) == PROMPT
    assert inside("summary", second) == "SUMMARY of it."
    assert inside("sentence", second) == "The door shut."
    assert "Mark" not in second
    assert PROMPT not in second


def test_a_full_hand_off_shows_the_whole_story():
    model = Troupe()
    run("collab:authors=2:handoff=full", model)
    assert inside("story", model.prompts[1]) == prose(model.prompts[0])


@pytest.mark.parametrize(
    ("lengths", "calls", "kept"),
    [([159, 160], 2, 160), ([50, 70, *[60] * 19], 21, 70), ([49] * 21, 21, None)],
)
def test_a_short_part_is_written_again_up_to_20_times(lengths, calls, kept):
    model = Troupe(writer=iter([prose("", length) for length in lengths]))
    story = run("collab:authors=1", model, words=180).story
    assert (len(model.prompts), story and len(story.text.split())) == (calls, kept)


def test_a_refusal_discards_the_story():
    attempt = run("collab", Troupe(writer="I'm sorry, but I can't continue this story."))
    assert attempt.failures[0].reason.startswith("author.1: refused")


def test_an_ending_that_was_cut_off_is_never_kept(tmp_path):
    options = {"model": "vllm:m", "systems": "collab:authors=1:retries=0", "batch": tmp_path}
    generate([PROMPT], words=100, **options)
    [request] = batch_requests(tmp_path)
    assert (request["body"]["top_k"], request["body"]["top_p"]) == (50, 0.95)
    response = {"status_code": 200, "body": completion(prose("", 120), finish_reason="length")}
    line = {"custom_id": request["custom_id"], "response": response}
    (tmp_path / "output.jsonl").write_text(json.dumps(line))
    assert "cut off" in generate([PROMPT], words=100, **options).failures[0].reason


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("She left. He stayed.", "She left. He stayed."),
        ("She left. “Wait!”", "She left. “Wait!”"),
        ("She left. He began to", "She left."),
        ("## The Key\n\nShe left.\n\n*continues below*\n\nHe *knew*.", "She left.\n\nHe *knew*."),
        ("Chapter 2\nShe left.", "She left."),
        ("The door shut. Go on with it. She left.", "She left."),
        ("Sure! Here is the continuation:\n\nShe left.\n(Word count: 2)", "She left."),
        ("She left.\n\n*It was dark.*\n\nHe began to wonder—",) * 2,
        ("She left.\n\n*To be continued...*", "She left."),
        ("She left.\n\n**The End.**", "She left."),
        ("and then", ""),
    ],
)
def test_cleaning(reply, expected):
    assert clean_part(reply, "<s>\nThe door shut.\n</s>\n\nGo on with it.") == expected


def test_a_model_that_hands_on_to_itself_keeps_its_turns_apart():
    model = Troupe()
    story = run("collab", model).story
    assert parts(story, "author") == [("troupe", prose(each)) for each in model.asked("writer")]
