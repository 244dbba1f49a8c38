"""The characters' names in a story, found by their capitals, with no model."""

from collections import Counter, defaultdict

from storyeval.core import Span
from storyeval.metrics.sample import Sample
from storyeval.text.sentences import ABBREVIATIONS
from storyeval.text.words import WORD, normalise, words

_FEWEST_USES = 2
_BEFORE_PLACES_AND_THINGS = frozenset({"the", "a", "an", "in", "on", "at", "into", "this"})
_SPEECH = frozenset({"said", "says", "asked", "asks", "replied", "whispered"})
_NOT_NAMES = ABBREVIATIONS.union(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "christmas"},
    {"mom", "mum", "dad", "mother", "father", "aunt", "uncle", "grandma", "grandpa", "god"},
    {"miss", "sir", "lord", "lady", "king", "queen", "captain", "doctor", "professor", "chapter"},
    {"detective", "officer", "agent", "commander", "sergeant", "lieutenant", "general"},
    {"english", "earth", "he", "she", "it", "we", "you", "they", "someone", "everyone", "nobody"},
)


def character_names(sample: Sample) -> dict[str, Span]:
    """Each name that the prompt did not supply, with its first use.

    A name is a word that is capitalised throughout, at least once where grammar does not ask
    for it, and that does not mostly follow an article or a preposition of place.
    """
    uses: dict[str, list[Span]] = defaultdict(list)
    vouched: set[str] = set()
    as_thing: Counter[str] = Counter()
    common = {word.partition("'")[0] for word in words(sample.story.prompt or "")}
    for sentence in sample.sentences:
        tokens = list(WORD.finditer(sample.text, sentence.start, sentence.end))
        if sum(token[0][0].isupper() for token in tokens) > max(1, len(tokens) * 2 // 3):
            continue  # A heading, where every word has a capital.
        for index, token in enumerate(tokens):
            written = token[0].replace("’", "'").removesuffix("'s")
            if not written[0].isupper():
                common.add(written)
            elif len(written) > 2 and written[1:].isalpha() and not written.isupper():
                name = normalise(written)
                uses[name].append(Span(token.start(), token.start() + len(written)))
                before = tokens[index - 1] if index else None
                after = tokens[index + 1][0] if index + 1 < len(tokens) else ""
                gap = sample.text[before.end() : token.start()] if before else ""
                if gap.isspace() or gap.rstrip() == "," or after in _SPEECH:
                    vouched.add(name)
                as_thing[name] += bool(before and before[0].lower() in _BEFORE_PLACES_AND_THINGS)
    return {
        name: spans[0]
        for name, spans in uses.items()
        if name in vouched and name not in common and name not in _NOT_NAMES
        if len(spans) >= _FEWEST_USES and as_thing[name] < len(spans) / 2
    }
