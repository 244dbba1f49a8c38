import random
import string

from storyeval import Story, score
from storyeval.metrics.names import character_names
from storyeval.metrics.sample import Sample

OVERUSE = ["overused_phrases", "overused_names"]


def corpus(habit, prompts=8, samples=1):
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(400)]
    rows = []
    for system in "abc":
        for prompt in list(range(prompts)) * samples:
            name = rng.choice(vocabulary).title() + "a"
            filler = " ".join(rng.choices(vocabulary, k=80))
            text = f"So then {name} came. {filler}. It was late for {name}. "
            text += habit(prompt) if system == "a" else ""
            rows.append({"system": system, "prompt": f"Prompt {prompt} of the sea", "text": text})
    return rows


def test_a_systems_habits_are_listed_with_an_example():
    rows = corpus(lambda prompt: "A shiver ran down Elara. We all loved Elara.")
    result = score(rows, metrics=OVERUSE)
    ours, theirs, _ = result.systems
    [name] = ours["details"]["overused_names"]
    assert (name["text"], name["prompts"], name["elsewhere"]) == ("Elara", 8, 0)
    assert name["beyond_chance"]
    phrase = ours["details"]["overused_phrases"][0]
    assert phrase["text"] in rows[0]["text"][-45:]
    assert rows[0]["text"][phrase["example"]["start"] : phrase["example"]["end"]] == phrase["text"]
    assert theirs["details"] == {"overused_phrases": [], "overused_names": []}
    assert (ours["overused_names"], theirs["overused_names"]) == (0.5, 0)


def test_one_prompts_loop_and_the_prompts_own_words_are_no_habit():
    rows = corpus(
        lambda prompt: "Of the sea. " + "round and round it goes " * 50 * (prompt == 0), samples=4
    )
    assert score(rows, metrics=OVERUSE).systems[0]["details"]["overused_phrases"] == []


def test_a_habit_that_chance_could_explain_is_marked_and_not_counted():
    system = score(corpus(lambda prompt: "A shiver ran.", prompts=3), metrics=OVERUSE).systems[0]
    assert [habit["beyond_chance"] for habit in system["details"]["overused_phrases"]] == [False]
    assert system["overused_phrases"] == 0


def test_names_are_not_places_titles_or_openers():
    text = (
        "# The Long Road\n\nSuddenly, Captain Mira’s boat was in Oslo. Suddenly it rained in Oslo. "
        "Mira said nothing to Captain Bell on Monday. They met Bell and Ana by the Road. Ana left."
    )
    sample = Sample(Story("s", text, prompt="Write about Ana"))
    assert {span.of(text) for span in character_names(sample).values()} == {"Mira", "Bell"}
