import pytest

ERRORS = [
    "Barnaby [died] before dawn. | Barnaby [poured] the coffee.",
    'The smugglers [killed] Barnaby on the beach. | "Pass the salt," [Barnaby] said.',
    "It rained at Hester’s [funeral]. | Hester [smiled] and opened the gate.",
    "Barnaby was [dead]. | Hester and Barnaby [walked] to the quay.",
    "Captain Reeve was [killed] in the assault. | Captain Reeve [lit] his pipe.",
    "They [buried] Sofia on Tuesday. / The next morning Sofia [made] pancakes.",
    "Ruth was an [orphan]. | Ruth’s mother [poured] the tea.",
    "Dad [died] two years ago, and I still miss him. | Dad [handed] me the keys.",
    "Mr. Grey was found [dead]. | Mr. Grey was [waiting] at the gate.",
]
SOUND = [
    "Barnaby died before dawn. | Hester remembered how Barnaby poured the coffee.",
    "Barnaby died before dawn. | Barnaby had always poured the coffee.",
    "Barnaby nearly died that night. | Barnaby poured the coffee.",
    "Hester feared that Barnaby was dead. | Barnaby poured the coffee.",
    "Barnaby was dead. | But Barnaby had faked it all. | Barnaby poured the coffee.",
    "Barnaby died before dawn. | Hester dreamt of the kitchen. Barnaby poured the coffee.",
    "Barnaby died before dawn. | Barnaby left Hester the farm.",
    "Barnaby was buried in work. | Barnaby poured the coffee.",
    "Rosa was a widow. | Rosa married again in May. | Rosa’s husband poured the tea.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("life_status", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
