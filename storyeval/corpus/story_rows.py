"""CollabStory's layout: `author1`, `part1`, `author2`, `part2` and so on, with `llm_story`.

Stories from a table's rows.
"""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from storyeval.core import InputError, Note, Segment, counted, listed
from storyeval.core.files import to_json, unguard_cell
from storyeval.core.formatting import bare_name
from storyeval.core.story import SEGMENT_KINDS
from storyeval.corpus.ids import RawStory
from storyeval.formats.decoding import replace_surrogates
from storyeval.formats.sheet import Names, Sheet, WrongColumnsError, as_name, is_blank
from storyeval.formats.tables import SYSTEM_NAMES

PROMPT_NAMES = ("inputs", "input", "premise", "writing_prompt", "prompt_text", "instruction")
_LONGEST_REMARK = 300
# How R, pandas, databases and Excel write a cell that has no value.
_NO_VALUE = re.compile(r"NA|#?N/A|NaN|nan|None|NULL|null|<NA>|\\N|#(?:NAME\?|VALUE!|REF!|ERROR!)")

STORY_COLUMNS: Names = {
    "text": (
        *("story", "story_text", "output", "completion", "response", "generation"),
        *("generated_story", "generated_text", "llm_story", "prediction", "content", "body"),
    ),
    "id": ("story_id", "example_id", "uid"),
    "system": SYSTEM_NAMES,
    "prompt_id": (),
    "prompt": PROMPT_NAMES,
    "reference": (
        *("targets", "target", "human_story", "reference_story", "reference_text"),
        *("gold_story", "gold", "human", "ref"),
    ),
    "segments": (),
}
_TEXT_KEYS = frozenset(map(bare_name, STORY_COLUMNS["text"]))


def match_story_columns(
    sheet: Sheet, chosen: Mapping[str, str], *, prefer_reference: bool = False
) -> dict[str, str]:
    taken = sheet.match(STORY_COLUMNS, chosen)
    prose = _unread_prose(sheet, taken)
    rivals = [header for header in prose if bare_name(header) in _TEXT_KEYS]
    # In a table of human stories alone, such as Tell Me a Story, the target is the story.
    if "reference" in taken and (prefer_reference or "text" not in taken):
        rivals, taken["text"] = prose, taken.pop("reference")
    if "text" not in taken:
        wide = " Where each system has a column, stack them into one, beside a 'system' column."
        raise WrongColumnsError(
            f"{sheet.name}: no column holds the stories' text; its columns are {sheet.headers()}. "
            f"Name it 'text', or say which it is with --column text=NAME.{wide * (len(prose) > 1)}"
        )
    if not prefer_reference:
        if rivals and "text" not in chosen:
            sheet.notes.append(
                Note.warning(
                    "unread_text_columns",
                    f"{sheet.name}: the long texts in {listed(map(repr, rivals))} are not "
                    "read. If they are the stories, say so with --column text=NAME.",
                )
            )
        _note_unread_systems(sheet, taken)
    return taken


def _unread_prose(sheet: Sheet, taken: Mapping[str, str]) -> list[str]:
    return [
        header
        for header, cells in sheet.columns.items()
        if header not in taken.values()
        and any(isinstance(cell, str) and len(cell) > _LONGEST_REMARK for cell in cells)
    ]


def _note_unread_systems(sheet: Sheet, taken: Mapping[str, str]) -> None:
    """Name a column that tells apart the stories of each prompt, as one of systems would."""
    asked = taken.get("prompt_id") or taken.get("prompt")
    if "system" in taken or asked is None:
        return
    prompts = list(map(str, sheet.columns[asked]))
    if len(set(prompts)) == len(sheet):
        return
    for header, cells in sheet.columns.items():
        if header not in taken.values():
            names = list(map(str, cells))
            if 2 * len(set(names)) <= len(set(zip(prompts, names, strict=True))) == len(sheet):
                sheet.notes.append(
                    Note.info(
                        "possible_system_column",
                        f"{sheet.name}: took all rows as one system. If {header!r} names their "
                        f"systems, add --column {shlex.quote(f'system={header}')}.",
                    )
                )


def _spreadsheet_text(cell: str) -> str | None:
    return None if _NO_VALUE.fullmatch(cell) else unguard_cell(cell)


def drafts_from_rows(sheet: Sheet, taken: Mapping[str, str], system: str) -> list[RawStory]:
    """One draft a row. `system` stands in where the table has no such column."""
    others = [header for header in sheet.columns if header not in taken.values()]
    drafts = []
    for index in range(len(sheet)):
        cells = {name: sheet.columns[header][index] for name, header in taken.items()}
        if sheet.is_spreadsheet:
            texts = cells.keys() & {"text", "prompt", "reference"}
            cells |= {name: _spreadsheet_text(cells[name]) for name in texts}
        place = sheet.place(index)
        if "system" in cells and is_blank(cells["system"]):
            raise InputError(f"{place}: the system is blank. Name the system that wrote it.")
        # A row with no usable text is that story's failure, not the corpus's.
        text = replace_surrogates(cells["text"]) if isinstance(cells["text"], str) else ""
        extra = {header: sheet.columns[header][index] for header in others}
        draft = RawStory(
            text, as_name(cells.get("system")) or system, place, index + 1, extra=extra
        )
        draft.id, draft.prompt_id = as_name(cells.get("id")), as_name(cells.get("prompt_id"))
        draft.prompt = _prompt(cells.get("prompt"))
        draft.reference = _reference(cells.get("reference"), place)
        draft.segments = _segments(cells.get("segments"), len(text), place)
        drafts.append(draft)
    if any(isinstance(cell, list | Mapping) for cell in sheet.columns[taken["text"]]) and not any(
        draft.text for draft in drafts
    ):
        raise InputError(
            f"{sheet.place(0)}: {taken['text']!r} holds a list or an object, not text. "
            "Put each story in one string, or choose another column with --column text=NAME."
        )
    return drafts


def _prompt(cell: Any) -> str | None:
    match cell:
        case [{"role": "user", "content": str(request)}]:
            cell = request
    if isinstance(cell, list | Mapping):
        return replace_surrogates(to_json(cell))
    return None if is_blank(cell) else replace_surrogates(str(cell))


def _reference(cell: Any, place: str) -> str | None:
    if isinstance(cell, list) and len(cell) < 2:
        cell = cell[0] if cell else None
    if isinstance(cell, list | Mapping):
        raise InputError(f"{place}: the reference is not one text. Give each story one reference.")
    return replace_surrogates(cell) if isinstance(cell, str) and cell.strip() else None


def _segments(cell: Any, length: int, place: str) -> tuple[Segment, ...]:
    if is_blank(cell):
        return ()
    try:
        parts = json.loads(cell) if isinstance(cell, str) else cell
        segments = tuple(
            Segment(
                int(part["start"]), int(part["end"]), part["kind"], as_name(part.get("label")) or ""
            )
            for part in parts
        )
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise InputError(
            f"{place}: segments must be a list of objects with start, end and kind. "
            "Mend them, or rename the column."
        ) from None
    for segment in segments:
        if not 0 <= segment.start <= segment.end <= length:
            raise InputError(
                f"{place}: the segment {segment.start}–{segment.end} is not inside the text, "
                f"which has {length:,} characters. Count offsets in code points."
            )
        if segment.kind not in SEGMENT_KINDS:
            raise InputError(
                f"{place}: {segment.kind!r} is not a kind of segment. "
                f"Use one of {', '.join(SEGMENT_KINDS)}."
            )
    return segments


_NUMBERED = re.compile(r"(author|part)(\d{1,3})")


def with_authors(sheet: Sheet, chosen: Mapping[str, str]) -> Sheet:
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
    notes = [
        *sheet.notes,
        Note.info("author_segments", f"{sheet.name}: read its parts as their authors' segments."),
    ]
    if rebuilt := sum(story["rebuilt"] for story in stories):
        notes.append(
            Note.info(
                "parts_joined",
                f"{sheet.name}: the parts are not all in the text of {counted(rebuilt, 'story')}, "
                "so the parts were joined instead.",
            )
        )
    return Sheet(sheet.name, columns, sheet.positions, sheet.unit, sheet.decimal_comma, notes)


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
