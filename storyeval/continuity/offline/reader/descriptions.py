"""The words that describe a noun, and the person that a description is of."""

from collections.abc import Callable, Iterable
from itertools import groupby

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.cast import Person
from storyeval.continuity.offline.reader.coreference import equated
from storyeval.continuity.offline.reader.grammar import (
    DASHES,
    SUBJECTS,
    conjuncts,
    determiner,
    first_conjunct,
    modifiers,
    nearby,
    objects_of,
    possessor,
    predicated_of,
    subject_of,
)
from storyeval.continuity.offline.reader.things import is_followed
from storyeval.text.syntax import Token

_PAUSES = (",", ":", *DASHES)
_FILLERS = ("DT", "JJ", "RB", "VBG", "VBN", "HYPH")
_LOOKING = ("see", "meet", "look", "stare", "notice", "watch", "gaze", "hold", "catch", "remember")
_FIGURES = ("frame", "figure", "build", "body", "form", "silhouette", "stature")
_STAND_INS = ("orb", "pool", "shade", "colour", "color")


def describers(noun: Token) -> list[Token]:
    """Before it, after "is" or "made of", or set off behind it: "her eyes, a pale green,"."""
    found = modifiers(noun)
    if noun.after.tag in ("JJ", "VBN", "VBD") and noun.neighbour(2).dep == "punct":
        found.append(noun.after)  # wore her hair short
    for verb in _predicates(noun):
        for complement in (*verb.children, *objects_of(verb, "of", "from", "in")):
            if complement.dep in ("acomp", "attr", "oprd", "pobj", "advmod") and (
                complement.dep != "pobj" or verb.lemma != "be" or complement.head.lower == "of"
            ):
                found += _with_its_modifiers(complement)
    for material in objects_of(noun, "of"):
        if determiner(material) == "bare" and is_followed(noun.lemma):
            found += [material, *modifiers(material)]
    return [*found, *(word for word in _set_off_after(noun) if word not in found)]


def _predicates(noun: Token) -> list[Token]:
    verbs = [child for child in noun.children if child.dep in ("acl", "relcl")]
    if noun.dep in SUBJECTS:
        verbs.append(noun.head)
    return [
        verb
        for verb in verbs
        if verb.lemma in lexicon.words("rules.descriptions.linking") and subject_of(verb) is noun
    ]


def _with_its_modifiers(word: Token) -> list[Token]:
    found = conjuncts(word)
    if word.lemma in _STAND_INS:
        found += [*modifiers(word), *objects_of(word, "of")]
    return found


def _set_off_after(noun: Token) -> list[Token]:
    """Words that follow a pause and belong to no other noun."""
    following = nearby(noun, 0, 8)[1:]
    if not following or (following[0].text not in _PAUSES and following[0].tag != "JJ"):
        return []
    for word in following[following[0].text in _PAUSES :]:
        after = word.after
        is_last = after.lemma in (*_STAND_INS, "and", "as", "with") or after.tag in (",", ".", ":")
        if is_last and word.tag in ("JJ", "NN"):
            return [word]
        if word.tag not in _FILLERS:
            break
    return []


def is_passing(word: Token) -> bool:
    """A look that has a cause: "white with dust", "red from crying", "gold in the lamplight"."""
    return (
        word.after.lower in ("with", "from", "in", "under", "against", "for") and word.dep != "amod"
    )


def bearer_of(token: Token, person: Callable[[Token | None], Person | None]) -> Token | None:
    """The mention of whoever has this feature, or is described by this adjective."""
    if token.is_noun and (owner := possessor(token)):
        is_inherited = token.dep == "dobj" and token.head.lemma in ("have", "inherit")
        return subject_of(token.head) if is_inherited and owner.is_noun else owner
    token = first_conjunct(token)
    if token.is_noun and (owner := possessor(token)):
        return owner  # Ann's low voice and grey eyes
    head = token.head
    if token.dep == "amod" and head.lemma in _FIGURES and head.child("poss"):
        return head.child("poss")
    if token.dep == "pobj" and head.lower in ("with", "of"):
        # "A shock of red hair" is the hair.
        return bearer_of(head.head, person) if head.lower == "of" else _described(head.head, person)
    if token.dep == "dobj" and head.lemma == "have":
        return subject_of(head)
    if token.dep == "dobj" and head.tag == "VBG" and head.dep == "conj":
        return bearer_of(head, person)  # the parser's reading of "red hair and laughing eyes"
    if subject := predicated_of(token):
        return subject
    if token.dep in ("amod", "appos"):
        return _described(head, person) if head.is_noun or head.tag == "PRP" else None
    return None


def likely_bearer(token: Token, person: Callable[[Token | None], Person | None]) -> Token | None:
    """For "a glint in those green eyes" or "..., tall and stooped,": whoever was last in view."""
    for word in reversed(nearby(token, 25, 0)[:-1]):
        someone = person(word)
        if someone and word.quoted == token.quoted:
            looks = word.dep in (*SUBJECTS, "dobj") and word.head.lemma in _LOOKING
            if not looks and word.lower not in ("i", "my", "me"):
                return word
    return None


def _described(noun: Token, person: Callable[[Token | None], Person | None]) -> Token | None:
    """The best-known mention of the one that this noun stands for."""
    if noun.lemma == "be":
        return subject_of(noun)
    if noun.dep in ("acomp", "conj") and noun.tag == "JJ":
        return bearer_of(noun, person)
    mentions = [each for each in (*equated(noun), noun) if person(each)]
    return mentions[0] if mentions else None


def chained_name(token: Token, person: Callable[[Token | None], Person | None]) -> Token | None:
    """The name in a run of phrases set off by commas, which the parser seldom ties together.

    In "Ann Orr, a widow, sixty years old, ..." and "a cook, a tall man named Orr", it is Orr.
    """
    phrases = [
        list(words)
        for is_pause, words in groupby(
            nearby(token, 24, 12), key=lambda word: word.text in (",", *DASHES)
        )
        if not is_pause
    ]
    place = next(at for at, phrase in enumerate(phrases) if token in phrase)
    if _has_verb(word for word in phrases[place] if word.index < token.index):
        return None
    for phrase in reversed(phrases[max(0, place - 3) : place]):
        is_name = phrase[-1].text.istitle() and person(phrase[-1]) is not None
        if is_name and (
            all(word.text[0].isupper() or word.dep == "punct" for word in phrase)
            or phrase[-1].before.lower == "named"
        ):
            return phrase[-1] if phrases[place][0].lower != "and" else None
        if _has_verb(phrase) or is_name:
            break
    following = phrases[place + 1] if place + 1 < len(phrases) else []
    named = next((word.after for word in following if word.lower == "named"), None)
    return named if following and following[0].lower in ("a", "an") and person(named) else None


def _has_verb(words: Iterable[Token]) -> bool:
    return any(
        word.tag in ("VBD", "VBZ", "VBP", "MD") and word.lower != "retired" for word in words
    )
