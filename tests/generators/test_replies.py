import pytest

from storyeval.corpus.transcripts import is_refusal
from storyeval.generators.replies import strip_framing


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        "I can’t write this story, as it involves real people.",
        "As an AI language model, I am unable to fulfill your request.",
        "I apologize, but I cannot create content of this kind.",
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "prose",
    [
        "“I'm sorry, but I can't help with that,” said the clerk.",
        "I can't continue up the stairs. My knees gave out in May.",
        "I'm sorry about the goat.",
        "I cannot write this story without weeping. " + "It began with rain. " * 40,
    ],
)
def test_narrators_who_decline_things_are_not_refusing(prose):
    assert not is_refusal(prose)


@pytest.mark.parametrize(
    "opening",
    [
        "# The Key\n\n",
        "**The Key**\n",
        "Title: The Key\n\n",
        "<prompt-bbbfb2fc1>\n",
        "Here's your story:\n\n## Key\n",
        "",
    ],
)
def test_greetings_and_titles_go(opening):
    assert (
        strip_framing(f"{opening}She woke.\n\n# Two\n\nShe slept.")
        == "She woke.\n\n# Two\n\nShe slept."
    )


@pytest.mark.parametrize("prose", ["**Run!**\nShe ran.", "Here is what I know:\nnothing."])
def test_prose_stays(prose):
    assert strip_framing(prose) == prose
