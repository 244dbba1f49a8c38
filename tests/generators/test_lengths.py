import re

import pytest

from storyeval import generate
from storyeval.generators.lengths import length_in


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("Write a 5000-word story about a fox.", 5000),
        ("I need a 1,500 word hard-boiled detective story.", 1500),
        ("Write about a fox in about 300 words.", 300),
        ("Please write a story of 2,000-3,000 words, set at sea.", 2500),
        ("Write a tale of between 800 and 1200 words.", 1000),
        ("Tell a ghost story (2-3k words).", 2500),
        ("Write a story of five thousand words.", 5000),
        ("A fox finds a key. Length: 750 words", 750),
        ("A fox finds a key.\n\nThe story should be roughly 4k words long.", 4000),
        ("A fox finds a key. 400 words or less.", 400),
        ("A fox finds a key. Let the tale run between 6,000 and 7,000 words.", 6500),
        ("Frighten me in 90 words or fewer.", 90),
        ("Write 800 words on the theme of loss.", 800),
        ("A fox finds a key. Word count: 1500", 1500),
        ("Write a horror story. Target: 750 words", 750),
        ("A fox finds a key. Minimum 2000 words.", 2000),
        ("Write a story with 3000 words.", 3000),
        ("Write a story, 1.500 words long.", 1500),
        ("Write a 1200-word scene in which two men argue.", 1200),
        ("Write a 6-word story.", 6),
        ("Write a story that opens with a sentence of 5 words.", None),
        ("Write a story where everyone is born with a limit of 1000 words.", None),
        ("Write a story about a girl who knows only 100 words.", None),
        ("Everyone may say 100 words a day.", None),
        ("Write about a world where people are limited to 100 words a day.", None),
        ("You have 500 words left, and then you die.", None),
        ("A picture is worth a thousand words.", None),
        ("Write a story set in 1984.", None),
    ],
)
def test_a_request_for_a_length_is_told_from_a_premise_about_words(prompt, words):
    assert length_in(prompt) == words


def test_each_story_is_asked_for_at_its_own_length_unless_one_is_given():
    prompts = [
        {"prompt": "Write a 5000-word story about a fox."},
        {"prompt": "A hare.", "length": 300},
        {"prompt": "An owl.", "length": 3},
        {"prompt": "A stoat.", "words": 77, "text": "An earlier story."},
    ]

    def lengths_sent(**options):
        result = generate(prompts, model=lambda messages: "It ran home.", **options)
        sent = [re.search(r"about (\d+)", each.calls[0].prompt)[1] for each in result.attempts]
        return sent, [note.code for note in result.notes]

    assert lengths_sent()[0] == ["5000", "300", "1000", "1000"]
    sent, codes = lengths_sent(words=200)
    assert (sent, "length_overridden" in codes) == (["200"] * 4, True)
