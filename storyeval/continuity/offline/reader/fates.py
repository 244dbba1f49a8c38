"""What becomes of a thing: it is destroyed, lost, handed over, or still to hand."""

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import (
    SUBJECTS,
    conjuncts,
    first_conjunct,
    is_perfect,
    modifiers,
    nearby,
    objects_of,
    possessor,
    subject_of,
    verb_of,
)
from storyeval.continuity.offline.reader.things import is_followed
from storyeval.text.syntax import Token

_DOWN_AND_AWAY = ("into", "in", "down", "over", "off", "to", "beneath", "out")


def fate_of(noun: Token) -> tuple[Token, str] | None:
    """The verb that ends the thing's part in the story, and how."""
    if noun.after.tag in ("VBD", "VBN") and noun.neighbour(2).text == ".":
        # The parser makes little of so short a sentence as "The jug shattered."
        is_whole = noun.before.index == noun.sentence.tokens[0].index
        if is_whole and noun.after.lemma in lexicon.words("verbs.perishing"):
            return noun.after, "destroyed"
    for token in (noun, *_its(noun)):
        shared = [each for each in conjuncts(token.head)[1:] if subject_of(each) is token]
        for verb in (token.head, *shared):
            is_argument = token.dep in (*SUBJECTS, "dobj") and verb.is_verb and verb.tag != "VB"
            if is_argument and (how := _how(verb, is_patient=token.dep != "nsubj")):
                return verb, how
    return None


def _how(verb: Token, *, is_patient: bool) -> str | None:
    if verb.lemma in lexicon.words("verbs.discarding") and _into_the_abyss(verb):
        return "thrown away"
    if verb.lemma in lexicon.words("verbs.damaging") and (is_patient or not verb.child("dobj")):
        results = (*objects_of(verb, "in", "to", "into"), *verb.children)
        if any(each.lemma in lexicon.words("rules.fates.to_bits") for each in results):
            return "destroyed"
    if not is_patient:
        perishes = verb.lemma in lexicon.words("verbs.perishing") and not verb.child("dobj")
        # A lamp that explodes with light is none the worse.
        ends = {end.lemma for end in objects_of(verb, "with", "in", "into")}
        return "destroyed" if perishes and not ends & lexicon.words("rules.fates.show") else None
    if verb.lemma in lexicon.words("verbs.destroying"):
        return "destroyed"
    is_given_away = verb.lemma == "give" and any(each.lower == "away" for each in verb.children)
    if is_given_away or verb.lemma in ("sell", "pawn", "confiscate"):
        return "given up"
    is_stolen = verb.lemma == "steal" and verb.child("auxpass")
    return "lost" if verb.lemma == "lose" or is_stolen else None


def _its(noun: Token) -> list[Token]:
    """The "it" of "she took the key and threw it in the river"."""
    for word in nearby(noun, 0, 14)[1:]:
        if word.lower == ("them" if noun.is_plural else "it") and word.dep == "dobj":
            return [word]
        if word.is_noun and is_followed(word.lemma) and word.dep != "pobj":
            break
    return []


def _into_the_abyss(verb: Token) -> bool:
    if any(child.lower == "overboard" for child in verb.children):
        return True
    abysses = lexicon.words("places.abysses")
    return any(end.lemma in abysses for end in objects_of(verb, *_DOWN_AND_AWAY))


def giver_of(noun: Token) -> Token | None:
    """Who parts with it, in "she handed him the key" or "he took the key from her"."""
    verb = noun.head
    if noun.dep != "dobj" or verb.tag not in ("VBD", "VBZ", "VBN"):
        return None
    if verb.lemma in lexicon.words("verbs.seizing"):
        source = next(objects_of(verb, "from"), None)
        return _whose_hand(source) or source
    is_given = verb.lemma in lexicon.words("verbs.giving") and (
        verb.child("dative") or any(objects_of(verb, "to"))
    )
    is_pressed = any(map(_whose_hand, objects_of(verb, "into"))) and verb.lemma == "press"
    return subject_of(verb) if is_given or is_pressed else None


def _whose_hand(part: Token | None) -> Token | None:
    return possessor(part) if part and part.lemma in lexicon.words("rules.fates.holds") else None


def holder_of(noun: Token) -> Token | None:
    """Who has it in hand, in a pocket or round the neck, at this point of the story."""
    verb = _verb_while_whole(noun)
    if verb is None:
        return None
    following = nearby(noun, 0, 7)[1:]
    for place, word in enumerate(following):
        is_within = any(each.lower in ("in", "around", "on") for each in following[:place])
        if is_within and (holder := _whose_hand(word)):
            return holder
    is_handled = noun.dep == "dobj" and verb.lemma in lexicon.words("verbs.using", "verbs.handling")
    return subject_of(verb) if is_handled else None


def user_of(noun: Token) -> Token | None:
    """Who does something to it, with it or in it that could not be done if it were gone."""
    verb = _verb_while_whole(noun)
    if verb is None or verb.tag not in ("VBD", "VBZ", "VBP") or first_conjunct(verb).dep != "ROOT":
        return None
    if verb.lemma in ("look", "glance", "stare"):
        return subject_of(verb) if noun in objects_of(verb, "at", "in") else None
    is_used = noun in (verb.child("dobj"), *objects_of(verb, "with", "in", "into", "on"))
    is_needed = verb.lemma not in lexicon.words("rules.fates.in_absence")
    return subject_of(verb) if is_used and is_needed else None


def _verb_while_whole(noun: Token) -> Token | None:
    """Its clause's verb, unless that tells of an earlier time, or of a part or a wreck of it."""
    verb, wreckage = verb_of(noun), lexicon.words("cues.wreckage")
    is_wreck = any(word.lower in wreckage for word in (*modifiers(noun), noun.head, noun.head.head))
    if verb is None or is_wreck or is_perfect(verb) or noun.after.text in ("'s", "-"):
        return None
    return verb
