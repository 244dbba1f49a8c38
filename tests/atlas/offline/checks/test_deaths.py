import pytest

ERRORS = [
    "Barnaby [died] before dawn. | Barnaby [poured] the coffee.",
    'The smugglers [killed] Barnaby on the beach. | "Pass the salt," [Barnaby] said.',
    "It rained at Hester’s [funeral]. | Hester [smiled] and opened the gate.",
    "Barnaby was [dead]. | Hester and Barnaby [walked] to the quay.",
]
SOUND = [
    "Barnaby died before dawn. | Hester remembered how Barnaby poured the coffee.",
    "Barnaby died before dawn. | Barnaby had always poured the coffee.",
    "Barnaby nearly died that night. | Barnaby poured the coffee.",
    "Hester feared that Barnaby was dead. | Barnaby poured the coffee.",
    "Barnaby was dead. | But Barnaby had faked it all. | Barnaby poured the coffee.",
    "Barnaby died before dawn. | Hester dreamt of the kitchen. Barnaby poured the coffee.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("life_status", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
