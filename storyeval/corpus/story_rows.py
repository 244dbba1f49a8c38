"""Reading stories from a table's rows."""

import json
import re
from collections.abc import Mapping
from typing import Any

from storyeval.core import InputError, Segment, listed, option
from storyeval.core.files import to_json, unguard_cell
from storyeval.core.formatting import bare_name
from storyeval.core.story import SEGMENT_KINDS
from storyeval.corpus.raw_story import RawStory
from storyeval.formats.decoding import replace_surrogates
from storyeval.formats.sheet import Names, Sheet, SheetColumn, WrongColumnsError, as_name, is_blank

SYSTEM_HEADERS = ("system", "model", "model_name", "model_id", "system_name", "generator", "method")
_MAX_METADATA_CHARACTERS = 300
# How R, pandas, databases and Excel write a cell that has no value.
_NO_VALUE = re.compile(r"NA|#?N/A|NaN|nan|None|NULL|null|<NA>|\\N|#(?:NAME\?|VALUE!|REF!|ERROR!)")

STORY_COLUMNS: Names = {
    "text": SheetColumn(
        (
            *("story", "story_text", "output", "completion", "response", "generation"),
            *("generated_story", "generated_text", "llm_story", "prediction", "content", "body"),
        )
    ),
    "id": SheetColumn(("story_id", "example_id", "uid")),
    "system": SheetColumn(SYSTEM_HEADERS[1:], drop_if_blank=True),
    "prompt_id": SheetColumn(),
    "prompt": SheetColumn(
        ("inputs", "input", "premise", "writing_prompt", "prompt_text", "instruction"),
        prefer_filled=True,
    ),
    "reference": SheetColumn(
        (
            *("targets", "target", "human_story", "reference_story", "reference_text"),
            *("gold_story", "gold", "human", "ref"),
        )
    ),
    "segments": SheetColumn(),
}
_TEXT_KEYS = frozenset(map(bare_name, STORY_COLUMNS["text"].aliases))


def match_story_columns(
    sheet: Sheet, chosen: Mapping[str, str], *, prefer_reference: bool = False
) -> dict[str, str]:
    """The header of each standard column. Unread columns that may matter get a note."""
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
            f"Name it 'text', or say which it is with {_text_option()}.{wide * (len(prose) > 1)}"
        )
    if not prefer_reference:
        if rivals and "text" not in chosen:
            sheet.warn(
                "unread_text_columns",
                f"the long texts in {listed(map(repr, rivals))} are not "
                f"read. If they are the stories, say so with {_text_option()}.",
            )
        _note_unread_systems(sheet, taken)
    return taken


def _text_option() -> str:
    return option("columns", {"text": "NAME"})


def _unread_prose(sheet: Sheet, taken: Mapping[str, str]) -> list[str]:
    return [
        header
        for header, cells in sheet.columns.items()
        if header not in taken.values()
        and any(isinstance(cell, str) and len(cell) > _MAX_METADATA_CHARACTERS for cell in cells)
    ]


def _note_unread_systems(sheet: Sheet, taken: Mapping[str, str]) -> None:
    """Point out an unused column that seems to name the systems."""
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
                sheet.note(
                    "possible_system_column",
                    f"took all rows as one system. If {header!r} names their "
                    f"systems, add {option('columns', {'system': header})}.",
                )


def _spreadsheet_text(cell: str) -> str | None:
    return None if _NO_VALUE.fullmatch(cell) else unguard_cell(cell)


def stories_from_rows(sheet: Sheet, taken: Mapping[str, str], system: str) -> list[RawStory]:
    """One story a row. `system` stands in where the table has no such column."""
    stories, used = [], set(taken.values())
    for index in range(len(sheet)):
        row = sheet.row(index)
        cells = {name: row[header] for name, header in taken.items()}
        if sheet.is_spreadsheet:
            texts = cells.keys() & {"text", "prompt", "reference"}
            cells |= {name: _spreadsheet_text(cells[name]) for name in texts}
        place = sheet.place(index)
        if "system" in cells and is_blank(cells["system"]):
            raise InputError(f"{place}: the system is blank. Name the system that wrote it.")
        # A row with no usable text is that story's failure, not the corpus's.
        text = replace_surrogates(cells["text"]) if isinstance(cells["text"], str) else ""
        extra = {header: cell for header, cell in row.items() if header not in used}
        story = RawStory(
            text, as_name(cells.get("system")) or system, place, index + 1, extra=extra
        )
        story.id, story.prompt_id = as_name(cells.get("id")), as_name(cells.get("prompt_id"))
        story.prompt = _prompt(cells.get("prompt"))
        story.reference = _reference(cells.get("reference"), place)
        story.segments = _segments(cells.get("segments"), len(text), place)
        stories.append(story)
    if any(isinstance(cell, list | Mapping) for cell in sheet.columns[taken["text"]]) and not any(
        story.text for story in stories
    ):
        raise InputError(
            f"{sheet.place(0)}: {taken['text']!r} holds a list or an object, not text. "
            f"Put each story in one string, or choose another column with {_text_option()}."
        )
    return stories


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
            "Fix them, or rename the column."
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
