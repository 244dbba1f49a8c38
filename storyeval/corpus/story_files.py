"""Stories that are files of their own: one file, a folder of them, or a folder of chapters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from storyeval.core import InputError, Segment, counted, listed
from storyeval.corpus.boilerplate import fountain_segments, gutenberg_segments, markdown_segments
from storyeval.corpus.chapter_order import natural_order
from storyeval.corpus.draft import Draft, check_length
from storyeval.formats.books import BOOK_READERS
from storyeval.formats.decoding import LEGACY_ENCODING, read_text, stem_of, suffix_of

TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".fountain")
STORY_SUFFIXES = (*TEXT_SUFFIXES, *BOOK_READERS)

_MARKUP = {".md": markdown_segments, ".markdown": markdown_segments, ".fountain": fountain_segments}

_LONE_RETURN = re.compile(r"\r(?!\n)")
_CHAPTERS_NAMED = 40
_NOT_A_STORY = re.compile(r"(?:readme|licen[cs]e|copying)", re.IGNORECASE)
_DATASET_RECORDS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")


def files_in(folder: Path) -> list[Path]:
    """Every visible file below a folder, with `2` before `10`. Links are followed."""
    return sorted(_walk(folder, ()), key=natural_order)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot read it ({error.strerror}). Check the path.") from None
    for path in paths:
        if not path.name.startswith((".", "~$", "__MACOSX")):
            # A broken link is kept, so that reading it says what is missing.
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]


def is_about_the_folder(path: Path) -> bool:
    return path.name in _DATASET_RECORDS or bool(_NOT_A_STORY.fullmatch(stem_of(path)))


def read_story_files(paths: Sequence[Path], notes: list[str]) -> list[Draft]:
    """A draft for each file, named after it."""
    drafts, trimmed = [], 0
    legacy: list[str] = []
    for path in paths:
        if read_book := BOOK_READERS.get(suffix_of(path)):
            text, segments = read_book(path)
            check_length(text, str(path))
        else:
            text, encoding = read_text(path)
            legacy += [str(path)] * (encoding == LEGACY_ENCODING)
            check_length(text, str(path))
            segments = ()
        # Of the same length, so that offsets hold, but with line ends that patterns know.
        lines = _LONE_RETURN.sub("\n", text)
        if markup := _MARKUP.get(suffix_of(path)):
            segments = markup(lines)
        licence = gutenberg_segments(lines)
        trimmed += bool(licence)
        draft = Draft(text, stem_of(path), str(path), id=stem_of(path), path=str(path))
        draft.segments = (*segments, *licence)
        drafts.append(draft)
    if legacy:
        notes.append(f"Not UTF-8, so read as {LEGACY_ENCODING}: {listed(legacy, 2)}.")
    if trimmed:
        notes.append(
            f"Set aside Project Gutenberg's header and footer in {counted(trimmed, 'file')}."
        )
    return drafts


def read_folder(folder: Path, paths: Sequence[Path], name: str, notes: list[str]) -> list[Draft]:
    """`<system>/<name>.txt`, where files of one name answer one prompt."""
    drafts = read_story_files(paths, notes)
    for draft, path in zip(drafts, paths, strict=True):
        inner = path.parent.relative_to(folder)
        draft.system = inner.as_posix() if inner.parts else name
        draft.prompt_id, draft.id = stem_of(path), None
    return drafts


def join_chapters(paths: Sequence[Path], name: str, place: str, notes: list[str]) -> Draft:
    """One story from several files, with a blank line between them and a segment for each."""
    segments, start = [], 0
    chapters = read_story_files(paths, notes)
    for chapter in chapters:
        segments.append(Segment(start, start + len(chapter.text), "file", chapter.place))
        segments += [replace(s, start=s.start + start, end=s.end + start) for s in chapter.segments]
        start += len(chapter.text) + 2
    text = "\n\n".join(chapter.text for chapter in chapters)
    check_length(text, place)
    order = listed((path.name for path in paths), _CHAPTERS_NAMED)
    notes.append(f"{place}: read as one story, in the order {order}.")
    return Draft(text, name, place, id=name, segments=tuple(segments))
