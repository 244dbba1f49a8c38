"""Coreference and speaker attribution against LitBank (Bamman et al., CC BY 4.0).

    python benchmarks/litbank.py [--split tuning|held-out|all]

The rules were adjusted on the even-numbered texts, in the order of their file names; the
odd-numbered ones are held out. Nothing is given to the reader but the text. LitBank keeps no
paragraph breaks, on which speaker attribution relies, so they are guessed from the quotation marks.

A person of ours is matched to the labelled character that most of their names and nouns refer to.
An answer is right if that is the labelled character of the pronoun or the quotation.
"""

import argparse
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from support import local_data

from storyeval.continuity.extract.coreference import FIRST_PERSON, SECOND_PERSON
from storyeval.continuity.extract.gender import PRONOUNS
from storyeval.continuity.extract.referents import find_referents
from storyeval.text import parsing

CLOSES = re.compile(r"[,.;:!?)\]”’]+|n[’']t|[’'](?:s|d|m|ll|re|ve)", re.IGNORECASE)
OPENS = ("“", "‘", "(", "[")
TAGS = ("said", "asked", "cried", "replied", "answered", "remarked", "exclaimed", "continued")
MARKS = ("“", "”", "‘", "’", '"', "'")


@dataclass
class Labelled:
    text: str
    mentions: list[tuple[int, int, str, str]]  # start, end, PROP, NOM or PRON, character
    quotations: list[tuple[int, int, str]]


def restore(lines: list[list[str]]) -> tuple[str, dict[tuple[int, int], tuple[int, int]]]:
    """Running text from one tokenised sentence a line, and where each token went."""
    text, places, is_open, glue = "", {}, False, True
    for row, tokens in enumerate(lines):
        if (
            row
            and tokens
            and not is_open
            and opens_a_paragraph(lines[max(0, row - 2) : row], tokens)
        ):
            text, glue = text + "\n\n", True
        for column, token in enumerate(tokens):
            opens = token in OPENS or (token == '"' and (not is_open or column == 0))
            closes = bool(CLOSES.fullmatch(token)) or (token == '"' and not opens)
            if token in MARKS[:5]:
                is_open = opens
            text += "" if glue or closes else " "
            places[row, column] = (len(text), len(text) + len(token))
            text, glue = text + token, opens
    return text, places


def opens_a_paragraph(before: list[list[str]], tokens: list[str]) -> bool:
    """Speech opens one, unless it goes on after its tag; narration after speech does too."""
    last = before[-1] or [""]

    def is_tag(words: list[str]) -> bool:
        return any(word in TAGS for word in words[:4])

    if tokens[0] in MARKS:
        has_tag = any(word in TAGS for word in last) and last[-1] not in MARKS
        return not (has_tag and (is_tag(last) or any(word in MARKS for word in last)))
    return last[-1] in MARKS and not tokens[0].islower() and not is_tag(tokens)


def read(path: Path) -> Labelled:
    """`path` is a text under coref/. Its quotation labels count the same tokens."""
    lines = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    text, places = restore(lines)
    rows = [
        line.split("\t")
        for folder in ("coref", "quotations")
        for line in (path.parents[1] / folder / f"{path.stem}.ann").read_text("utf-8").splitlines()
    ]
    character = {row[1]: row[2] for row in rows if row[0] in ("COREF", "ATTRIB")}
    labelled = Labelled(text, [], [])
    for row in rows:
        if row[0] not in ("MENTION", "QUOTE") or row[1] not in character:
            continue
        first, last = (int(row[2]), int(row[3])), (int(row[4]), int(row[5]))
        span = places[first][0], places[last][1]
        if row[0] == "QUOTE":
            labelled.quotations.append((*span, character[row[1]]))
        elif row[7] == "PER":
            labelled.mentions.append((*span, row[8], character[row[1]]))
    return labelled


def measure(labelled: Labelled, tally: defaultdict[str, list[bool | None]]) -> None:
    """Adds True, False, or None for no answer, under each kind of question."""
    parse = parsing.parse(labelled.text)
    found = find_referents(parse)
    by_size = sorted(labelled.mentions, key=lambda mention: mention[0] - mention[1])
    truth = {at: each for each in by_size for at in range(each[0], each[1])}
    votes = defaultdict(Counter)
    for index, person in found.who.items():
        token = parse.tokens[index]
        if mention := truth.get(token.start):
            # Pronouns decide only for the narrator, and for someone who is nothing but "she".
            votes[person][mention[3]] += (
                0.001 if mention[2] == "PRON" and not person.is_narrator else 1
            )
    matched = {person: counts.most_common(1)[0][0] for person, counts in votes.items()}

    def judge(person, character):
        return None if person is None else matched.get(person) == character

    last_named = {}
    for token in parse.tokens:
        mention, person = truth.get(token.start), found.who.get(token.index)
        if person and token.index in found.name_at:
            last_named[person.gender] = person
            tally["names"].append(bool(mention and judge(person, mention[3])))
        elif mention and mention[2] == "PRON":
            if PRONOUNS.get(token.lower) in ("male", "female"):
                tally["he, she"].append(judge(person, mention[3]))
                baseline = last_named.get(PRONOUNS[token.lower])
                tally["he, she: last name that fits"].append(judge(baseline, mention[3]))
            elif token.lower in (*FIRST_PERSON, *SECOND_PERSON):
                tally["I, you"].append(judge(person, mention[3]))
    for start, end, character in labelled.quotations:
        inside = [token for token in parse.tokens if start <= token.start < end]
        turn = found.turn_at.get(inside[len(inside) // 2].index)
        verdict = judge(turn.speaker if turn else None, character)
        tally["speakers"].append(verdict)
        if turn:
            tally[f"speakers: by {turn.basis}"].append(verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--split", choices=["tuning", "held-out", "all"], default="held-out")
    split = parser.parse_args().split
    paths = sorted(local_data("litbank/coref").glob("*.txt"))
    paths = {"tuning": paths[::2], "held-out": paths[1::2], "all": paths}[split]
    tally = defaultdict(list)
    for path in paths:
        measure(read(path), tally)
    print(f"{len(paths)} texts ({split})\n{'':32}{'cases':>7}{'answered':>10}{'right':>8}")
    for kind, verdicts in sorted(tally.items()):
        answered, right = len(verdicts) - verdicts.count(None), verdicts.count(True)
        cases = len(verdicts)
        print(f"{kind:32}{cases:7,}{answered / cases:10.3f}{right / cases:8.3f}")


if __name__ == "__main__":
    main()
