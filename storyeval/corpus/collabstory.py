"""CollabStory's layout: `author1`, `part1`, `author2`, `part2` and so on, with `llm_story`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from storyeval.core import InputError, counted
from storyeval.core.formatting import bare_name
from storyeval.corpus.story_rows import STORY_COLUMNS
from storyeval.formats.decoding import replace_surrogates
from storyeval.formats.sheet import Sheet, as_name, is_blank

_NUMBERED = re.compile(r"(author|part)(\d{1,3})")


def convert_collabstory(sheet: Sheet, chosen: Mapping[str, str]) -> Sheet:
    """The sheet with an `author` segment for each part; any other sheet as it is."""
    headers = {bare_name(header): header for header in sheet.columns}
    if "llmstory" in headers and "author" in headers:
        headers.setdefault("author1", headers["author"])
    if not ({"author1", "author2"} & headers.keys() and {"part1", "llmstory"} & headers.keys()):
        return sheet
    taken = sheet.match(STORY_COLUMNS, chosen)
    if "segments" in taken:
        return sheet
    numbers = sorted({int(found[2]) for key in headers if (found := _NUMBERED.fullmatch(key))})
    blank = [None] * len(sheet)

    def column(key: str) -> Sequence[Any]:
        return sheet.columns.get(headers.get(key, ""), blank)

    wholes = sheet.columns.get(taken.get("text", ""), blank)
    stories = []
    for index, whole in enumerate(wholes):
        pairs = {n: (column(f"author{n}")[index], column(f"part{n}")[index]) for n in numbers}
        stories.append(_story(pairs, "" if is_blank(whole) else str(whole), sheet.place(index)))
    parts = {header for key, header in headers.items() if re.fullmatch(r"part\d+", key)}
    columns = {name: cells for name, cells in sheet.columns.items() if name not in parts}
    columns[taken.get("text", "text")] = [story["text"] for story in stories]
    columns["segments"] = [story["segments"] for story in stories]
    if "system" not in taken:
        columns["system"] = [story["system"] for story in stories]
    if any(story["error"] for story in stories):
        columns["error"] = [story["error"] for story in stories]
    sheet = replace(sheet, columns=columns, is_spreadsheet=False)
    sheet.note("author_segments", "read its parts as their authors' segments.")
    if rebuilt := sum(story["rebuilt"] for story in stories):
        sheet.note(
            "parts_joined",
            f"the parts are not all in the text of {counted(rebuilt, 'story')}, "
            "so the parts were joined instead.",
        )
    return sheet


def _story(pairs: Mapping[int, tuple[Any, Any]], whole: str, place: str) -> dict[str, Any]:
    filled = {n: pair for n, pair in pairs.items() if not all(map(is_blank, pair))}
    for number, (author, _) in filled.items() or [(1, (None, None))]:
        if is_blank(author):
            raise InputError(f"{place}: author{number} is blank. Name who wrote that part.")
    authors = [str(as_name(author)) for author, _ in filled.values()]
    parts = [
        "" if is_blank(part) else replace_surrogates(str(part)).strip()
        for _, part in filled.values()
    ]
    text = replace_surrogates(whole)
    if parts == [""]:
        parts = [text.strip()]
    count = len(set(authors))
    system = authors[0] if count == 1 else f"{count} authors"
    story = {"system": system, "text": "", "segments": None, "error": None, "rebuilt": False}
    if "" in parts:
        return story | {"error": f"part {list(filled)[parts.index('')]} is missing"}
    starts = _starts(text, parts)
    if starts is None:
        story["rebuilt"] = bool(text)
        # A blank line here would show every classifier where the author changes.
        text = " ".join(parts)
        starts = _starts(text, parts) or []
    segments = [
        {"start": start, "end": start + len(part), "kind": "author", "label": author}
        for start, part, author in zip(starts, parts, authors, strict=True)
    ]
    return story | {"text": text, "segments": segments}


def _starts(text: str, parts: Sequence[str]) -> list[int] | None:
    starts, position = [], 0
    for part in parts:
        if (start := text.find(part, position)) < 0:
            return None
        starts.append(start)
        position = start + len(part)
    return starts
