import pytest

ERRORS = [
    "[Mr. Halloran] unlocked the school. Mr. Halloran rang the bell. Mr. Halloran smiled. "
    '| "Sit down," [Mr. Hanratty] said.',
    "Inspector [Okonedo] knelt. Okonedo frowned. Okonedo stood up. | Inspector "
    "[Treadwell] closed the notebook.",
    "[Rosalind] poured the tea. Rosalind smiled. Rosalind sat down. | [Rosamund] nodded and drank.",
    '"Is it far?" [Imogen] asked. / "A mile," Barnaby said. / Imogen sighed. "Carry me." '
    '/ "No," Barnaby said. / "Please," said Imogen. / "Walk, [Harriet]," Barnaby said.',
    "I wrote to my friend [Cormac] that night. | By Friday my friend [Conrad] had not replied.",
    "Mrs. Wilkinson ran the school. | [Mrs. Wilkinson] rang the bell. / [Mrs. Atkinson] "
    "frowned at the latecomers.",
]
SOUND = [
    "Mr. Halloran unlocked the school. Mr. Halloran rang the bell. Mr. Halloran smiled. | "
    "A tall stranger named Mr. Quist waited outside.",
    'Rosalind poured the tea. Rosalind smiled. Rosalind sat down. | "Thank you, Ros," '
    "said the vicar.",
    "Rosalind poured the tea. Rosalind smiled. Rosalind sat down. | Rosamund, as the "
    "children liked to call her, nodded.",
    '"Is it far?" Imogen asked. / "Aye," Barnaby said. / Imogen sighed. / "Nah, not '
    'very," Barnaby said.',
    'Barnaby sat down. Barnaby smiled. Barnaby sighed. / "Cheer up, Barns," Hester said.',
    'Lady Orr sat down. Lady Orr poured the tea. / "Where were you?" Hester asked. / "I only '
    'called on Lady Vane," Lady Orr said.',
    '"Good day, Mr. Pike," Hester said. Barnaby Pike bowed. Barnaby waited. Barnaby sighed. '
    "Barnaby waited. Barnaby sighed. Barnaby waited. Barnaby sighed. Barnaby waited. Barnaby "
    "sighed. / Mr. Oakes nodded and weighed the ring.",
    'Okafor read the chart. Okafor frowned. / "Is it bad?" Hester asked. / "Very," '
    'Okafor said. / "Tell me, Daniel," Hester said.',
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("name", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
