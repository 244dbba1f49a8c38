"""The attributes that both extractors state and that rules compare, each declared once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from storyeval.text.words import words

TIME_PASSES = "time passes"
"""The attribute of a change of `facts.STORY`. Its value is a number of years."""


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    kind: str
    """The kind of finding that a clash makes."""
    scale: Mapping[str, str] = field(default_factory=dict)
    """Classes of value that exclude each other, each with its other words. A word may be in two.

    Without a scale, two values exclude each other if they share no word.
    """
    is_lasting: bool = True
    """If not, it changes without a word, so only values for one occasion can clash."""
    has_many: bool = False
    is_number: bool = False
    years_to_change: float | None = None
    """So much time passing accounts for any difference."""

    def classes(self, value: str) -> frozenset[str]:
        """What a value is compatible with. It is empty if the value is not on the scale."""
        if self.is_number:
            return frozenset(re.findall(r"\d+", value)[:1])
        said = frozenset(words(value))
        if not self.scale:
            return said - {"a", "an", "the", "of"}
        return frozenset(name for name, like in self.scale.items() if said & {name, *like.split()})

    def excludes(self, one: str, other: str) -> bool:
        first, second = self.classes(one), self.classes(other)
        return bool(first and second) and not self.has_many and first.isdisjoint(second)


_COLOURS = {
    "black": "ebony jet raven onyx obsidian inky charcoal sable",
    "white": "ivory cream snowy pearl alabaster",
    "grey": "gray silver slate charcoal ashen pewter gunmetal silvery",
    "red": "crimson scarlet ruby maroon burgundy vermilion cherry reddish",
    "pink": "magenta fuchsia rosy",
    "orange": "amber tangerine",
    "yellow": "gold golden mustard amber",
    "green": "emerald jade olive lime teal turquoise hazel",
    "blue": "navy azure sapphire cobalt indigo cerulean teal turquoise cyan",
    "purple": "violet lavender lilac indigo plum mauve magenta",
    "brown": "tan chestnut chocolate beige khaki hazel amber russet",
}
_HAIR_COLOURS = {
    "black": "ebony jet raven dark inky",
    "brown": "chestnut brunette dark auburn mousy chocolate",
    "red": "ginger auburn copper crimson scarlet strawberry russet reddish coppery redhead",
    "blond": "blonde golden gold fair flaxen yellow sandy platinum honey strawberry",
    "grey": "gray white silver silvery grizzled snowy platinum",
}
_EYE_COLOURS = {
    "blue": "azure sapphire cobalt cerulean",
    "grey": "gray silver slate",
    "green": "emerald jade hazel",
    "brown": "dark chocolate hazel amber black",
    "amber": "gold golden yellow",
    "violet": "purple",
}
_MATERIALS = {
    "wood": "wooden oak oaken pine mahogany walnut cedar teak maple birch rosewood bamboo",
    "iron": "steel metal metallic",
    "tin": "metal metallic aluminium aluminum pewter",
    "brass": "bronze metal metallic",
    "copper": "bronze metal metallic",
    "silver": "metal metallic chrome platinum",
    "gold": "golden metal metallic gilt",
    "stone": "marble granite soapstone limestone sandstone slate basalt obsidian jade",
    "glass": "crystal crystalline",
    "china": "porcelain ceramic clay earthenware terracotta",
    "plastic": "vinyl acrylic",
    "paper": "cardboard parchment",
    "leather": "suede calfskin",
    "wool": "woollen woolen tweed cashmere cloth fabric flannel",
    "cotton": "linen canvas denim cloth fabric flannel muslin burlap",
    "silk": "silken satin velvet cloth fabric",
    "bone": "ivory",
}

KIN = {
    **dict.fromkeys(("mother", "father"), ("daughter", "son")),
    **dict.fromkeys(("daughter", "son"), ("mother", "father")),
    **dict.fromkeys(("sister", "brother"), ("sister", "brother")),
    **dict.fromkeys(("wife", "husband"), ("wife", "husband")),
    **dict.fromkeys(("aunt", "uncle"), ("niece", "nephew")),
    **dict.fromkeys(("niece", "nephew"), ("aunt", "uncle")),
    **dict.fromkeys(("grandmother", "grandfather"), ("granddaughter", "grandson")),
    **dict.fromkeys(("granddaughter", "grandson"), ("grandmother", "grandfather")),
    "cousin": ("cousin",),
}
"""If B is A's (key), A is one of these to B. The edge runs from A to B."""

FATES = ("destroyed", "thrown away", "lost", "given up")

ATTRIBUTES = {
    each.name: each
    for each in (
        Attribute("eye colour", "appearance", _EYE_COLOURS),
        Attribute("hair colour", "appearance", _HAIR_COLOURS, years_to_change=1),
        Attribute("beard colour", "appearance", _HAIR_COLOURS, years_to_change=1),
        Attribute("hair length", "appearance", {"long": "", "short": ""}, years_to_change=0.25),
        Attribute("hair texture", "appearance", {"straight": "", "curly": ""}, years_to_change=1),
        Attribute("height", "appearance", {"tall": "", "short": ""}, years_to_change=2),
        Attribute("build", "appearance", {"thin": "slim", "fat": "stout"}, years_to_change=0.5),
        Attribute("age", "age", is_number=True, years_to_change=0.5),
        Attribute("trade", "occupation", years_to_change=1),
        Attribute("rank", "occupation", years_to_change=1),
        Attribute("place of origin", "place"),
        Attribute("colour", "object", _COLOURS),
        Attribute("material", "object", _MATERIALS),
        Attribute("life", "life_status", {"alive": "living", "dead": ""}, is_lasting=False),
        Attribute("fate", "possession", is_lasting=False, has_many=True),
        *(Attribute(kin, "kinship", has_many=True) for kin in KIN),
    )
}
