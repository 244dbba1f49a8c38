import pytest

ERRORS = [
    "Hester was [nineteen] years old. | Hester, [twenty-six], had no wish to marry.",
    "At [forty], Barnaby was still afraid of geese. | The [fifty-five]-year-old Barnaby "
    "climbed the stile.",
    '"I’m [twelve]," Imogen said. | Imogen was only [nine].',
    "Hester was a woman in her [sixties]. | Hester felt all of her [forty-two] years.",
    "Barnaby was [thirty] years old. | Barnaby had been a ferryman for [forty] years.",
    "Hester was [twenty] years old. / Ten years later the mill was sold. / Hester was "
    "[twenty-two] years old.",
    "Barnaby Orr, retired harbour master, [eighty] years old, came in. | Barnaby was a "
    "man of [sixty].",
    "Imogen was [sixteen]. | Imogen had left home when she was [twenty].",
    "Hester was [nine] when the mill burned. | The mill had burned when Hester was [fifteen].",
    'Nora was [seventeen]. | "How old are you?" the sergeant asked. / "[Twenty-three]," Nora said.',
    "Jonas was ten. His sister Liv was [two years older]. | Liv, who was [sixteen], "
    "slammed the door.",
    "I was [thirty-two] and broke. | I was [forty-five] years old.",
    "Anna was [thirty]. | Anna’s son, Peter, was [thirty-five].",
    "Leah turned [eighteen] in May. | That June, Leah was [twenty-four].",
]
SOUND = [
    "Hester was nineteen years old. | Hester was twenty.",
    "Hester was twenty years old. / Ten years later the mill was sold. / Hester was "
    "thirty years old.",
    "Hester was nineteen years old. | The years passed. | Hester was forty years old.",
    "Hester was forty years old. | Hester had learned to swim when she was six.",
    "Hester was forty years old. | For a moment Hester was six again.",
    "Hester was forty years old. | Hester poured the twelve-year-old whisky.",
    "Jonas was ten. His sister Liv was two years older. | Liv, who was twelve, slammed the door.",
    "Anna was thirty. | Anna’s son, Peter, was five.",
    "I was forty years old. | The summer I was nine, the river rose.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("age", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
