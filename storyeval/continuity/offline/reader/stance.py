"""Whether a statement is negated, supposed, dreamt or remembered."""

from collections.abc import Sequence

from storyeval.continuity.graph.facts import Stance
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import determiner, verb_of
from storyeval.text.syntax import Sentence, Token

_COMPLEMENTS = ("ccomp", "xcomp", "dobj", "pobj", "prep", "attr", "acomp", "oprd", "pcomp")


def stance_of(token: Token, sentences: Sequence[Sentence], *, given: bool = False) -> Stance:
    """`given` is for what the sentence takes for granted. In "she did not meet his blue eyes",
    the meeting is negated but the colour is not.
    """
    lemmas = {each.lemma for each in token.sentence.tokens}
    return Stance(
        negated=_is_denied(token) or (not given and _is_negated(token)),
        supposed=_is_compared(token)
        or (
            not given
            and (_is_supposed(token) or bool(lemmas & lexicon.words("cues.deceit") - {"lie"}))
        )
        or any(each.lower == "lied" for each in token.sentence.tokens),
        dreamt=_is_dreamt(token.sentence, sentences),
        remembered=bool(lemmas & lexicon.words("cues.remembering")) or _used_to(token.sentence),
    )


def _is_denied(token: Token) -> bool:
    noun = token.head if token.dep in ("amod", "compound", "nummod") else token
    return token.before.lower in ("not", "no") or any(
        child.lower in ("no", "not", "neither") for child in noun.children
    )


def _is_negated(token: Token) -> bool:
    verb = verb_of(token)
    while verb is not None:
        if any(child.lemma in lexicon.words("cues.negation") for child in verb.children):
            return True
        verb = verb.head if verb.dep == "xcomp" else None
    return False


def _is_compared(token: Token) -> bool:
    """In a simile: "like a priest", "as tall as a door"."""
    for word in (token, *token.ancestors()):
        if word.is_verb and word.dep != "amod":
            return False
        if word.dep == "pobj" and word.head.lower in ("like", "unlike", "than"):
            return True
        if word.dep == "pobj" and word.head.lower == "as" and determiner(word) == "indefinite":
            return word.head.head.tag in ("JJ", "RB")
    return False


def _is_supposed(token: Token) -> bool:
    if _is_asked(token):
        return True
    for word in (token, *token.ancestors()):
        for child in word.children:
            if _is_modal(child) and (word is verb_of(token) or child.lemma != "could"):
                return True
            if child.lower in lexicon.words("cues.doubt"):
                return True
            if child.dep == "mark" and child.lower in (*lexicon.words("cues.conditions"), "like"):
                return child.lower != "though" or child.before.lower == "as"
        if word.dep in _COMPLEMENTS and word.head.lemma in lexicon.words("cues.supposing"):
            return True
        if word.dep in ("relcl", "appos"):
            break
    return False


def _is_modal(word: Token) -> bool:
    """The tagger takes the "'d" of "she'd gone" for "would"."""
    is_had = word.lower == "'d" and word.head.tag in ("VBN", "VBD") and word.after.lower != "have"
    return word.tag == "MD" and not is_had


def _is_asked(token: Token) -> bool:
    place = token.index - token.sentence.tokens[0].index
    ends = (
        each.text for each in token.sentence.tokens[place:] if each.text in ("?", ".", "!", '"')
    )
    return next(ends, "") == "?"


def _is_dreamt(sentence: Sentence, sentences: Sequence[Sentence]) -> bool:
    """A dream that a paragraph has opened lasts until someone wakes."""
    for each in reversed(sentences[max(0, sentence.index - 4) : sentence.index + 1]):
        if each.paragraph != sentence.paragraph:
            break
        for token in reversed(each.tokens):
            if token.lemma in ("wake", "awake") and each is not sentence:
                return False
            if token.lemma in lexicon.words("cues.dreaming") and (
                token.is_verb or token.head.lower == "in" or token.dep == "nsubj"
            ):
                return True
    return False


def _used_to(sentence: Sentence) -> bool:
    return any(token.lower == "used" and token.after.lower == "to" for token in sentence.tokens)
