"""Proper names, found by how this story capitalises each word."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.reader.grammar import DASHES, touches
from storyeval.text import headings
from storyeval.text.lemmas import is_in_dictionary
from storyeval.text.syntax import Parse, Sentence, Token

_OPENERS = ("", '"', "'", ":", "(", "[", "...", ".", "!", "?", ">", "-", *DASHES)
_NOT_NAME_TAGS = ("MD", "PRP", "PRP$", "DT", "IN", "CC", "WP", "WRB", "CD")


@dataclass(slots=True, eq=False)
class Name:
    """One use of a name. `titles` are in their usual spelling; `words` are as written."""

    first: Token
    last: Token
    titles: tuple[str, ...]
    words: tuple[str, ...]
    nickname: str = ""

    def __repr__(self) -> str:
        return " ".join([*self.titles, *self.words])

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def head(self) -> Token:
        """The word that ties the name to its sentence."""
        token = self.last
        while token.head is not token and self.first.index <= token.head.index <= self.last.index:
            token = token.head
        return token

    @property
    def with_title(self) -> str:
        short = ("mr", "mrs", "ms", "mx", "dr")
        titles = (title.capitalize() + "." * (title in short) for title in self.titles)
        return " ".join([*titles, *self.words])


def find_names(parse: Parse) -> list[Name]:
    prose = [sentence for sentence in parse.sentences if not _is_display(sentence)]
    finder = _Finder(prose)
    return [name for sentence in prose for name in finder.names_in(sentence)]


def title_of(token: Token) -> str | None:
    return lexicon.groups("people.titles").get(token.lower.rstrip("."))


def _is_display(sentence: Sentence) -> bool:
    """A heading or a sign, whose capitals mean nothing."""
    tokens = sentence.tokens
    if tokens[0].text.startswith("#") or headings.names_a_chapter(repr(sentence)[:40]):
        return True
    if len(tokens) > 14 or tokens[-1].text in (".", '"', "'", "!", "?", ",", ":", *DASHES):
        return False
    long = [token.text for token in tokens if len(token.text) > 3 and token.text.isalpha()]
    return len(long) > 1 and all(word[0].isupper() for word in long)


class _Finder:
    def __init__(self, sentences: list[Sentence]) -> None:
        self.lower: Counter[str] = Counter()
        self.inner: Counter[str] = Counter()
        self.capital: Counter[str] = Counter()
        for sentence in sentences:
            before = ""
            for token in sentence.tokens:
                if token.text[0].isupper():
                    self.capital[token.text] += 1
                    self.inner[token.text] += before not in _OPENERS
                else:
                    self.lower[token.lower] += 1
                before = token.text

    def names_in(self, sentence: Sentence) -> Iterator[Name]:
        done = -1
        for token in sentence.tokens:
            if token.index > done and token.text[0].isupper() and (name := self._name_at(token)):
                done = name.last.index
                yield name

    def _name_at(self, first: Token) -> Name | None:
        token, titles = _past_titles(first)
        if not self._is_name_word(token, after_title=token is not first):
            return None
        words: list[str] = []
        nickname = ""
        while True:
            word, last = _joined(token)
            is_initial = len(word.rstrip(".")) == 1
            if not is_initial and word.lower().rstrip(".") not in lexicon.words(
                "names.parts.suffixes"
            ):
                words.append(word.rstrip("."))
            token = last.after
            if _is_quoted_nickname(token):
                nickname, token = token.after.text, token.neighbour(3)
            while token.text in lexicon.words("names.parts.particles"):
                token = token.after
            if not self._is_name_word(token, after_title=True) or (
                words and title_of(token) in _SHORT
            ):
                break
        return Name(first, last, titles, tuple(words), nickname) if words else None

    def _is_name_word(self, token: Token, *, after_title: bool) -> bool:
        text = token.text
        if not text[:1].isupper() or token.lower in _not_names():
            return False
        if text.isupper() and len(text.rstrip(".")) > 1:
            if token.lower in lexicon.words("things.brands"):
                return True
            return self.inner[text] > 2 and not token.before.text.isupper() and not after_title
        if after_title:
            return True
        if title_of(token) or (token.tag in _NOT_NAME_TAGS and self.lower[token.lower]):
            return False
        if token.before.text not in _OPENERS:
            return True
        if self.inner[text]:
            return token.tag == "NNP" or self.inner[text] > self.lower[token.lower]
        if self.lower[token.lower]:
            return False
        if token.lower in lexicon.words("names.given", "places.known"):
            return True
        if token.after.lemma in lexicon.words("verbs.human") or token.after.lower in (
            "said",
            "asked",
        ):
            return token.tag == "NNP"
        return token.tag == "NNP" and (self.capital[text] > 2 or not is_in_dictionary(token.lower))


_SHORT = ("mr", "mrs", "ms", "miss", "dr")


def _not_names() -> frozenset[str]:
    return lexicon.words("names.parts.not_names", "time.weekdays")


def _past_titles(token: Token) -> tuple[Token, tuple[str, ...]]:
    titles: list[str] = []
    while token.text[:1].isupper():
        title = title_of(token)
        following = token.neighbour(2) if token.after.text == "." and title else token.after
        is_epithet = token.lower in lexicon.words("names.parts.epithets")
        # In "Mr. King" the last would-be title is the name.
        if not (title or is_epithet) or not following.text[:1].isupper():
            break
        if title or token.lower == "man":
            titles.append(title or "old man")
        token = following
    return token, tuple(titles)


def _joined(token: Token) -> tuple[str, Token]:
    """A word with whatever is hyphenated to it, as in Jean-Luc, and its last token."""
    word = token.text
    while token.after.text == "-" and touches(token, token.after):
        following = token.neighbour(2)
        if not following.text[:1].isalnum() or following.text.islower():
            break
        word, token = f"{word}-{following.text}", following
    return word, token


def _is_quoted_nickname(mark: Token) -> bool:
    inner, closer, surname = (mark.neighbour(offset) for offset in (1, 2, 3))
    return (
        mark.text in ('"', "'")
        and closer.text == mark.text
        and inner.text.istitle()
        and surname.text.istitle()
    )
