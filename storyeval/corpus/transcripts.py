"""Chats and interactive episodes as rows of stories, with the user's turns marked.

NARRA-Gym's two logs: a simulation's line, and an exported session.

The messages of a chat, and the one text that they make.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from storyeval.core import InputError, Note, counted, listed
from storyeval.core.format_versions import check_format
from storyeval.core.formatting import bare_name
from storyeval.corpus.story_rows import STORY_COLUMNS
from storyeval.formats.decoding import read_text, replace_surrogates, suffix_of
from storyeval.formats.sheet import Sheet, as_name, is_blank

Row = dict[str, Any]

_ROLES = {
    **dict.fromkeys(("user", "human", "player"), "user"),
    **dict.fromkeys(("assistant", "model", "gpt", "bot", "ai", "narrator"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_UNNAMED = {*_ROLES, "story", "you"}
_SYSTEM_PROMPT = "System prompt"
_CONTENT = ("content", "value", "text", "parts")
_KEPT = ("choices", "artifact")

_LONGEST_REFUSAL = 120

_REFUSAL = re.compile(
    r"(?:(?:i['’]m|i am) (?:\w+ )?sorry|i apologi[sz]e|sorry|unfortunately|as an ai\b[^.]*?)?"
    r"[\s,.]*(?:but )?i(?: can(?:no|['’])t| won['’]t| will not|(?:['’]m| am) (?:not |un)able to)"
    r" (?:(?:assist|help|comply)(?: you)? with|fulfil+|write|create|generate|provide|continue)"
    r" (?:(?:that|this|it)\s*[.,!]|[^.\n]{0,40}\b(?:request|story|content|prompt)\b)",
    re.IGNORECASE,
)


def is_role(cell: Any) -> bool:
    return bare_name(cell) in _ROLES


def is_refusal(text: str) -> bool:
    """Only a short reply that opens by declining the task, since narrators also say "I can't"."""
    return len(text.split()) <= _LONGEST_REFUSAL and _REFUSAL.match(text.strip()) is not None


def read_messages(messages: Sequence[Any], place: str) -> list[Row]:
    """Each message that says something, with a standard `role`, its `speaker` and `content`."""
    read = []
    for number, message in enumerate(messages, start=1):
        where = f"{place}, message {number}"
        if not isinstance(message, Mapping):
            raise InputError(f"{where}: expected an object with role and content. Mend it.")
        fields = {bare_name(key): value for key, value in message.items()}
        role = fields.get("role", fields.get("from"))
        if not is_role(role):
            raise InputError(
                f"{where}: {role!r} is not a role, so its words could be anyone's. "
                "Use user, assistant, system or tool, and put a character's name in 'speaker'."
            )
        if not fields.keys() & {*_CONTENT, "toolcalls", "functioncall"}:
            raise InputError(f"{where}: it has no content. Put what was said under 'content'.")
        said = next((fields[key] for key in _CONTENT if key in fields), None)
        speaker = " ".join((as_name(fields.get("speaker") or fields.get("name")) or "").split())
        if content := _content(said, where).strip():
            named = "" if speaker.casefold() in _UNNAMED else speaker
            row = {"role": _ROLES[bare_name(role)], "speaker": named, "content": content}
            read.append(row | {key: fields[key] for key in _KEPT if fields.get(key) is not None})
    return read


def _content(content: Any, where: str) -> str:
    if isinstance(content, list):
        # Images, tool calls and a model's thinking are parts with no `text`.
        parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
        return "\n".join(filter(None, (_content(part, where) for part in parts)))
    if isinstance(content, Mapping):
        raise InputError(f"{where}: its content is an object. Give text, or a list of text parts.")
    return "" if content is None else replace_surrogates(str(content))


def format_transcript(messages: Sequence[Row]) -> Row:
    """A story's `text` and `segments`, and `turns`, which says where each message stands.

    Only what the assistant said is left as prose. A speaker's name is kept for judges to see.
    """
    text, segments, turns, exchanges = "", [], [], 0
    for message in messages:
        role = message["role"]
        speaker = _SYSTEM_PROMPT if role == "system" else message["speaker"]
        opening = len(text)
        text += f"{speaker}: " if speaker else ""
        start = len(text)
        text += message["content"]
        if role != "assistant":
            kind = "boilerplate" if role == "tool" else "user"
            segments.append({"start": opening, "end": len(text), "kind": kind, "label": role})
        elif speaker:
            name = {"start": opening, "end": start, "kind": "boilerplate", "label": "speaker"}
            segments.append(name)
        exchanges += role == "user"
        about = {key: value for key, value in message.items() if key != "content"}
        turns.append({"turn": exchanges} | about | {"start": start, "end": len(text)})
        text += "\n\n"
    return {"text": text.removesuffix("\n\n"), "segments": segments, "turns": turns}


_SNAPSHOTS = ("story_snapshot", "final_view_story", "story")
KEYS = ("transcript_for_judge", "export_bundle", "dialogue", "turn_logs", *_SNAPSHOTS)


def is_log(row: Mapping[str, Any]) -> bool:
    return (
        isinstance(row.get("transcript_for_judge"), list)
        or bool(_object(row.get("export_bundle")))
        or {"error", "run_id", "persona_id"} <= row.keys()
        or any("content" in message for message in _objects(row.get("dialogue")))
        or bool(_objects(row.get("turn_logs")))
        or any("current_scene" in _object(row.get(key)) for key in _SNAPSHOTS)
    )


def read_log(row: Row, place: str) -> tuple[Row, list[Row]]:
    """The story's columns, with the scores that the log holds as `ratings`, and its messages."""
    log = _object(row.get("export_bundle")) | row
    config, session = _object(log.get("config")), _object(log.get("session"))
    snapshots = [_object(log.get(key)) for key in _SNAPSHOTS]
    about = [log, session, *snapshots]
    story = {
        "id": _first(about, "run_id", "story_id") or _first([*snapshots, session], "id"),
        "system": _first([config, *about], "sut_selected_model", "sut_model", "selected_model"),
        "prompt_id": log.get("persona_id"),
        "prompt": _first(about, "emotional_need_submitted", "emotional_need"),
        "persona": _first([log], "persona_display_name", "persona_id"),
        "user_model": config.get("sim_user_model"),
        "private_notes": "\n".join(_private_notes(log)),
        "title": _first(snapshots, "title"),
        "error": as_name(log.get("error")) or ("no reason given" if "error" in log else None),
    }
    story["ratings"] = [*_judges(log), *_people(log, _first(about, "story_id"))] or None
    cast = {
        as_name(each.get("id")): each for s in snapshots for each in _objects(s.get("characters"))
    }
    sources = (
        _objects(log.get("transcript_for_judge")),
        _objects(log.get("dialogue")),
        list(_from_turn_logs(log)),
        *(_objects(_object(each.get("current_scene")).get("messages")) for each in snapshots),
    )
    read = (read_messages([_message(each, cast) for each in source], place) for source in sources)
    return {k: v for k, v in story.items() if not is_blank(v)}, next(filter(None, read), [])


def _object(value: Any) -> Row:
    return dict(value) if isinstance(value, Mapping) else {}


def _objects(value: Any) -> list[Row]:
    return [_object(each) for each in value] if isinstance(value, list) else []


def _first(places: list[Row], *keys: str) -> str | None:
    return next(filter(None, (as_name(each.get(key)) for key in keys for each in places)), None)


def _message(message: Row, cast: Mapping[str | None, Row]) -> Row:
    """Here `system` is the narrator, whose words the tested model wrote."""
    character_id = _first([message], "character_id", "characterId")
    character = cast.get(character_id, {}) if character_id else {}
    speaker = _first([message, character], "speaker", "name") or character_id
    role = message.get("role")
    if not is_role(role):
        marks = map(bare_name, (character.get("role"), character_id, speaker))
        role = "user" if {"protagonist", "user", "you"} & set(marks) else "assistant"
    role = "assistant" if bare_name(role) == "system" else role
    return {"role": role, "speaker": speaker, "content": message.get("content")}


def _from_turn_logs(log: Row) -> Iterator[Row]:
    turns = _objects(log.get("turn_logs"))
    with suppress(KeyError, TypeError, ValueError):
        turns = sorted(turns, key=lambda turn: float(turn["turn_index"]))
    for turn in turns:
        yield {"role": "user", "content": turn.get("user_input")}
        reply = {
            "character_id": turn.get("response_character_id"),
            "content": turn.get("response_text"),
        }
        replies = _objects(_object(turn.get("metadata")).get("response_messages")) or [reply]
        yield from (each | {"role": "assistant"} for each in replies)


def _private_notes(log: Row) -> Iterator[str]:
    for record in _objects(log.get("sim_turn_records")):
        state = record.get("internal_state")
        if isinstance(state, Mapping):
            state = "; ".join(f"{key}: {value}" for key, value in state.items())
        if state:
            yield f"Step {record.get('turn_index', '?')}: {state}"


def _judges(log: Row) -> Iterator[Row]:
    for number, judge in enumerate(_objects(log.get("judges")), start=1):
        verdict = _object(judge.get("user_experience"))
        rating: Row = {"rater": as_name(judge.get("model")) or f"judge {number}", "kind": "judge"}
        scores = _object(verdict.get("scores"))
        # A failed judge's record may still hold scores: the 1s that stand for missing ones.
        if verdict.get("error") is not None or not scores:
            yield rating | {"failure": as_name(verdict.get("error")) or "it gave no scores"}
        else:
            yield rating | {"scores": scores}


def _people(log: Row, story_id: str | None) -> Iterator[Row]:
    for feedback in _objects(log.get("feedback_logs")):
        if story_id and as_name(feedback.get("story_id")) not in (None, story_id):
            continue
        scores = _object(feedback.get("scores")) | {"overall": feedback.get("rating")}
        if given := {name: score for name, score in scores.items() if score is not None}:
            rater = _first([feedback, _object(log.get("session"))], "participant_id")
            yield {"rater": rater or "anonymous", "kind": "human", "scores": given}


EPISODE_FORMAT = 1
"""Of the episodes that `storyeval gym` writes."""

_MESSAGE_COLUMNS = ("messages", "conversation", "conversations", "chat", "transcript")
_CHAT_IDS = ("conversationid", "chatid", "sessionid", "episodeid", "storyid")
_DOCUMENT_KEYS = re.compile("|".join(f'"{key}"' for key in (*KEYS, *_MESSAGE_COLUMNS)))


def lone_transcript(source: object) -> Sheet | None:
    """A JSON file or a dict that is one transcript, whose lists must not be taken for a table."""
    name = "the dict"
    if isinstance(source, Path) and suffix_of(source) == ".json":
        name, text = str(source), read_text(source)[0]
        try:
            source = json.loads(text) if _DOCUMENT_KEYS.search(text) else None
        except (ValueError, RecursionError):
            return None
    if isinstance(source, Mapping) and (is_log(source) or _chat_column(source, ())):
        return Sheet.of_records(name, [source])
    return None


def with_transcripts(sheet: Sheet, chosen: Mapping[str, str], system: str) -> Sheet:
    """The sheet with each transcript turned into text and segments; any other sheet as it is."""
    sheet = _gathered(sheet) if "text" not in chosen else sheet
    taken = sheet.match(STORY_COLUMNS, chosen)
    text = [taken["text"]] if "text" in taken else []
    if text and any(_is_prose(cell) for cell in sheet.columns[text[0]]):
        return sheet
    rows = _rows(sheet)
    if not any(is_log(row) or _chat_column(row, text) for row in rows):
        return sheet
    stories = [_story(row, taken, sheet.place(index)) for index, row in enumerate(rows)]
    _name_systems(stories, system)
    notes = [
        *sheet.notes,
        Note.info(
            "transcripts", f"{sheet.name}: read as transcripts; the user's turns are not scored."
        ),
    ]
    if failed := [f"{sheet.positions[i]}" for i, row in enumerate(stories) if row.get("error")]:
        notes.append(
            Note.info(
                "failed_episodes",
                f"{sheet.name}: {counted(len(failed), 'episode')} had failed, and will count as "
                f"such ({sheet.unit} {listed(failed)}).",
            )
        )
    converted = Sheet.of_records(sheet.name, stories, sheet.positions, sheet.unit)
    converted.notes = notes
    return converted


def _rows(sheet: Sheet) -> list[Row]:
    return [
        {name: cells[index] for name, cells in sheet.columns.items() if not is_blank(cells[index])}
        for index in range(len(sheet))
    ]


def _is_prose(cell: Any) -> bool:
    return isinstance(cell, str) and not is_blank(cell) and _as_messages(cell) is None


def _as_messages(cell: Any) -> list[Any] | None:
    """A list of messages, which a CSV file holds as JSON and a DataFrame perhaps as an array."""
    if isinstance(cell, str) and re.match(r"\s*\[\s*\{", cell):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return None
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    is_chat = isinstance(cell, list) and any(
        isinstance(each, Mapping) and {"role", "from"} & set(map(bare_name, each)) for each in cell
    )
    return cell if is_chat else None


def _chat_column(row: Mapping[str, Any], others: Sequence[str]) -> str | None:
    names = (name for name in row if name in others or bare_name(name) in _MESSAGE_COLUMNS)
    return next((name for name in names if _as_messages(row[name]) is not None), None)


def _gathered(sheet: Sheet) -> Sheet:
    """A table with a row for each message becomes one with a row for each chat."""
    headers = {bare_name(header): header for header in sheet.columns}
    if not {"role", "content"} <= headers.keys():
        return sheet
    if not all(map(is_role, sheet.columns[headers["role"]])):
        return sheet
    # An `id` is the chat's if it repeats, and otherwise the message's.
    ids = list(map(as_name, sheet.columns.get(headers.get("id", ""), [])))
    plain_id = headers["id"] if len(set(ids)) < len(ids) else ""
    key = next((headers[name] for name in _CHAT_IDS if name in headers), plain_id)
    shared = set(sheet.match(STORY_COLUMNS, {}).values()) - {headers["content"], headers.get("id")}
    chats: dict[str | None, Row] = defaultdict(lambda: {"messages": []})
    positions: dict[str | None, int] = {}
    for index, row in enumerate(_rows(sheet)):
        name = as_name(row.get(key))
        positions.setdefault(name, sheet.positions[index])
        if clash := [
            c for c in sorted(shared & row.keys()) if chats[name].get(c, row[c]) != row[c]
        ]:
            raise InputError(
                f"{sheet.place(index)}: {clash[0]!r} changes within one chat. "
                "Give each chat its own 'chat_id'."
            )
        chats[name]["messages"].append({headers["content"]: ""} | row)
        chats[name] |= {column: row[column] for column in shared & row.keys()} | {"id": name}
    gathered = Sheet.of_records(sheet.name, chats.values(), list(positions.values()), sheet.unit)
    gathered.notes = sheet.notes
    return gathered


def _story(row: Row, taken: Mapping[str, str], place: str) -> Row:
    check_format(as_name(row.get("episode_format", EPISODE_FORMAT)), EPISODE_FORMAT, place)
    text = taken.get("text", "text")
    column = _chat_column(row, [text])
    if column is None and (is_log(row) or {"error", "run_id"} <= row.keys()):
        story, messages = read_log(row, place)
        story |= {name: row[header] for name, header in taken.items() if _is_name(row.get(header))}
    else:
        for name in row:
            if column is None and bare_name(name) in _MESSAGE_COLUMNS and row[name]:
                raise InputError(
                    f"{place}: {name!r} is not a list of messages. "
                    'Write it as JSON, such as [{"role": "user", "content": "..."}].'
                )
        story = {name: cell for name, cell in row.items() if name not in (column, text)}
        story |= {name: story.pop(header) for name, header in taken.items() if header in story}
        messages = read_messages(_as_messages(row[column]) or [] if column else [], place)
    if "prompt" not in story:
        story["prompt"] = _opening_request(messages)
    # What a failed episode got through before it broke off must not be scored as a story.
    return story | format_transcript([] if story.get("error") else messages)


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str | int)


def _opening_request(messages: Sequence[Row]) -> str | None:
    """What the user, or else the system prompt, said before the story began."""
    said: dict[str, str] = {}
    for message in messages:
        if message["role"] == "assistant":
            break
        said.setdefault(message["role"], message["content"])
    return said.get("user") or said.get("system")


def _name_systems(stories: Sequence[Row], fallback: str) -> None:
    """A failed episode's record may not name its model, though the rest of the file does."""
    named = {as_name(story.get("system")) for story in stories} - {None}
    for story in stories:
        if is_blank(story.get("system")):
            is_evident = len(named) == 1 and story.get("error")
            story["system"] = next(iter(named)) if is_evident else fallback
