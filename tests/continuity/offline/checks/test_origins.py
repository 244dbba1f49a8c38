import pytest

ERRORS = [
    'Hester was born in [Leeds]. | "I was born in [Bristol]," Hester said.',
    "Barnaby came from a farm and grew up in [Skarrow]. | Barnaby longed for his hometown "
    "of [Veldmark].",
    '"I’m from [Ohio]," Hester said. | Hester missed her native [Vermont].',
    "Ilse was [Norwegian]. | Ilse was [Dutch], and proud of it.",
    "Hana, a [Boston] native, hated the heat. | Hana was from [Denver].",
    '"Where are you from?" he asked. / "[Toronto]," Hester said. | Hester was born in [Sydney].',
]
SOUND = [
    "Hester was born in Leeds. | Hester was from England.",
    "Hester was born in Leeds. | Hester grew up in Bristol.",
    "Hester was born in Leeds. | Hester came from Bristol on the noon train.",
]


@pytest.mark.parametrize("story", ERRORS)
def test_the_error_is_reported_with_both_passages(expect, story):
    expect("place", story)


@pytest.mark.parametrize("story", SOUND)
def test_what_agrees_or_is_explained_is_not_reported(reported, story):
    assert reported(story) == []
