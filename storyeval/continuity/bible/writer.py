"""Writing a bible. Authors edit theirs into canon, so one that has been edited is not replaced."""

import re
from collections.abc import Iterator
from pathlib import Path

from storyeval.continuity.bible.build import ALIASES, FORMAT, Bible
from storyeval.continuity.graph.facts import NARRATOR
from storyeval.core import InputError, option
from storyeval.core.files import to_json, write_text
from storyeval.core.formatting import one_line
from storyeval.core.signature import digest

_BLANK_CHECKSUM = "0" * 12
_CHECKSUM = re.compile(r'checksum(?:":)? "?([0-9a-f]{12})')
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def check_bible_path(path: Path) -> None:
    if path.suffix.lower() not in (".md", ".json") or path.is_dir():
        raise InputError(f"{path}: a bible is a file whose name ends in .md or .json.")
    if path.is_file():
        text = path.read_text(encoding="utf-8", errors="replace")
        if text and not (_CHECKSUM.search(text) and text == _with_checksum(text)):
            raise InputError(
                f"{path} has been edited, or is not a bible that storyeval wrote. "
                f"Choose another name, or use {option('bible')} to check the story against it."
            )


def write_bible(path: Path, bible: Bible) -> None:
    check_bible_path(path)
    if path.suffix.lower() == ".json":
        text = to_json({"format": FORMAT, "checksum": _BLANK_CHECKSUM} | bible.to_dict(), indent=1)
    else:
        text = "\n".join(_markdown(bible))
    write_text(path, _with_checksum(_UNPRINTABLE.sub("\ufffd", text) + "\n"))


def _with_checksum(text: str) -> str:
    """The text with its first checksum set to that of everything else in it."""
    start, end = next(_CHECKSUM.finditer(text)).span(1)
    return text[:start] + digest(text[:start] + text[end:], end - start) + text[end:]


def _markdown(bible: Bible) -> Iterator[str]:
    yield f"<!-- storyeval bible, format {FORMAT} -->"
    yield f"<!-- checksum {_BLANK_CHECKSUM} -->"
    yield f"# {_inline(bible.story)}"
    for entity in bible.entities:
        yield from ("", f"## {_inline(entity.name)}", "")
        if entity.aliases:
            yield f"- {ALIASES}: {_inline('; '.join(entity.aliases))}"
        for fact in entity.facts:
            stance = f" ({', '.join(fact.stance)})" if fact.stance else ""
            yield f"- {_inline(fact.attribute)}: {_inline(fact.value)}{stance}"
            for each in fact.stated:
                speaker = "" if each.by == NARRATOR else f" (said by {each.by})"
                yield "  > " + _inline(f"{each.where}{speaker}: {each.quote}")


def _inline(text: str) -> str:
    """One line that no Markdown viewer takes for a tag or a link."""
    return re.sub(r"[\\<\[]", r"\\\g<0>", one_line(text))
