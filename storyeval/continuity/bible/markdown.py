"""Read canon from Markdown or plain text, in the layouts that authors use for their notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from storyeval.continuity.bible.build import ALIASES, FORMAT
from storyeval.continuity.bible.canon import Statement, canon_wording
from storyeval.continuity.graph.facts import STANCES
from storyeval.core import InputError
from storyeval.core.format_versions import check_format
from storyeval.core.formatting import one_line
from storyeval.core.story import LINE_END
from storyeval.text.sentences import sentence_spans

_VERSION = re.compile(r"<!-- *storyeval bible, format (\d+) *-->")
_COMMENT = re.compile(r"(?<!\\)<!--.*?(-->|\Z)", re.DOTALL)
_MARKUP = re.compile(r"\\([\\<\[])|\*\*|__")
_HEADING = re.compile(r"(#{1,6}) (.+)")
_BULLET = re.compile(r"(?:[-*+•]|\d+\.) ")
_PAIR = re.compile(r"([^:.!?]{1,60}): (.+)")
_NAME = re.compile(r"[^:,]{0,40}\w")
_STANCE = re.compile(rf"\((?:(?:{'|'.join(STANCES)})(?:, )?)+\)$")
_BELOW_ALL_HEADINGS = 7


@dataclass(slots=True)
class _Block:
    """A heading if it has a `level`; else a list item, a pair, a table's row or a paragraph."""

    line: int
    lines: list[str]
    level: int = 0


def parse_notes(text: str, path: Path) -> Iterator[Statement]:
    """Each fact or sentence, as a statement about the entity whose heading it is under."""
    if version := _VERSION.search(text):
        check_format(version[1], FORMAT, path)
    topics = canon_wording()["topics"]
    under, level = Statement(str(path), 0, "", ""), 0
    header: list[str] = []
    for block in _blocks(_without_comments(LINE_END.sub("\n", text), path)):
        said, here = " ".join(block.lines), replace(under, line=block.line)
        cells = [cell.strip() for cell in said.strip("|").split("|")] if said[0] == "|" else []
        if block.level:
            name = said.strip("#: ")
            if name.lower() not in topics:
                under, level = Statement(str(path), 0, name, ""), block.level
            elif block.level <= level and block.level != _BELOW_ALL_HEADINGS:
                under, level = Statement(str(path), 0, "", ""), 0
        elif cells:
            yield from _from_row(cells, header, here)
        elif _STANCE.search(said):
            continue
        elif pair := _PAIR.fullmatch(said):
            attribute, value = pair[1].strip().lower(), pair[2]
            if attribute in (ALIASES, "aliases"):
                under = replace(under, aliases=tuple(re.split(r" ?[;,] ?", value)))
            elif attribute == "name" and level in (0, 1, _BELOW_ALL_HEADINGS):
                under, level = Statement(str(path), 0, value, ""), _BELOW_ALL_HEADINGS
            elif under.entity:
                yield replace(here, quote=said, attribute=attribute, value=value)
            else:
                yield replace(here, quote=said)
        else:
            yield from (replace(here, quote=each.of(said)) for each in sentence_spans(said))
        header = (header or cells) if cells else []


def _from_row(cells: list[str], header: list[str], here: Statement) -> Iterator[Statement]:
    """A table has a row for each entity or, with two columns under its heading, for each fact."""
    if header and header[0].lower() not in canon_wording()["name_columns"] and len(cells) == 2:
        facts = [(here.entity, cells[0], cells[1])]
    else:
        facts = [(cells[0], *pair) for pair in zip(header[1:], cells[1:], strict=False)]
    for entity, attribute, value in facts:
        if attribute and any(map(str.isalnum, value)):
            quote = f"{attribute}: {value}"
            yield Statement(here.file, here.line, entity, quote, attribute.lower(), value)


def _without_comments(text: str, path: Path) -> str:
    def line_ends(comment: re.Match[str]) -> str:
        if not comment[1]:
            line = text.count("\n", 0, comment.start()) + 1
            raise InputError(f"{path}, line {line}: this comment is never closed. End it with -->.")
        return "\n" * comment[0].count("\n")

    return _COMMENT.sub(line_ends, text)


def _blocks(text: str) -> list[_Block]:
    """Wrapped lines are joined. Quotations and rules are skipped."""
    lines = [one_line(_MARKUP.sub(lambda mark: mark[1] or "", raw)) for raw in text.split("\n")]
    blocks: list[_Block] = []
    continues_at = 0
    for number, (above, line) in enumerate(pairwise(["", *lines]), start=1):
        if line.startswith(">") or not (line.startswith("|") or any(map(str.isalnum, line))):
            continue
        bullet = _BULLET.match(line)
        item = line[bullet.end() :] if bullet else line
        is_one_line = _PAIR.fullmatch(item) or item.startswith("|")
        if heading := _HEADING.fullmatch(line):
            blocks.append(_Block(number, [heading[2]], len(heading[1])))
        elif not bullet and (line.endswith(":") or not above) and _is_name_or_topic(line):
            blocks.append(_Block(number, [line], _BELOW_ALL_HEADINGS))
        elif is_one_line:
            blocks.append(_Block(number, [item]))
        else:
            if bullet or number != continues_at:
                blocks.append(_Block(number, []))
            blocks[-1].lines.append(item)
            continues_at = number + 1
    return blocks


def _is_name_or_topic(line: str) -> bool:
    """On a line of its own, either serves as a heading."""
    name = line.removesuffix(":")
    is_name = _NAME.fullmatch(name) and all(word[0].isupper() for word in name.split())
    return bool(is_name) or name.lower() in canon_wording()["topics"]
