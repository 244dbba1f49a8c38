"""Stories that are files of their own: one file, a folder of them, or a folder of chapters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from storyeval.core import InputError, Note, Segment, Story, counted, listed
from storyeval.corpus.raw_story import RawStory, check_length
from storyeval.formats.books import BOOK_READERS
from storyeval.formats.decoding import encoding_notes, read_text, stem_of, suffix_of

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF (?:THIS|THE) PROJECT GUTENBERG[^*]{0,300}\*\*\*")
_GUTENBERG_END = re.compile(
    r"^(?:End of (?:the )?Project Gutenberg|\*\*\* ?END OF (?:THIS|THE) PROJECT GUTENBERG)",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITS = re.compile(r"\s*(?:Produced by|E-?text prepared by) (?:[^\n]*\S[^\S\n]*\n){1,6}")

_MARKDOWN = re.compile(
    r"\A---\r?\n(?:[\w-]+:[^\n]*\n)(?:[^\n]*\n){0,50}?---(?=\s)"  # front matter
    r"|<!--(?:(?!<!--).){0,10000}?-->"
    r"|!\[[^\]\n]{0,300}\]\([^)\n]{0,2000}\)"  # a picture
    r"|(?<=\])\([^)\s]{1,2000}\)",  # where a link leads
    re.DOTALL,
)
_FOUNTAIN = re.compile(
    r"\A(?i:title|credit|authors?|source|draft date|contact):[^\n]*\n(?:[^\n]*\S[^\S\n]*\n)*"
    r"|/\*(?:(?!/\*).)*?\*/|\[\[(?:(?!\[\[).)*?\]\]"  # the boneyard, and notes
    r"|^=[^\n]*",  # a synopsis
    re.DOTALL | re.MULTILINE,
)
_SCENE_HEADING = re.compile(
    r"^(?:(?:INT\.?/EXT|INT|EXT|EST|I/E)[. ]|\.(?=\w))[^\r\n]*", re.IGNORECASE | re.MULTILINE
)


_SortKey = list[tuple[int, str]]

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), start=1)}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=3)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
# Only where a number is expected: "Civil War" and "The Two Doors" are titles.
_SPELLED_NUMBER = re.compile(
    r"(^|(?:chapter|chap|ch|part|book|volume|act|scene|episode)[ _.-]+)"
    rf"(?:(?P<words>(?:(?:twenty|{'|'.join(_TENS.split())})[ _-]?)?(?:{'|'.join(_NUMBERS)}))"
    r"|(?=[ivxlc])(?P<roman>c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})))(?![a-z])"
)
_NUMBER_WORD = re.compile("|".join(sorted(_NUMBERS, key=len, reverse=True)))
_FIRST = re.compile(r"prolog|preface|foreword|introduction")
_LAST = re.compile(r"epilog|afterword")


TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".fountain")
STORY_SUFFIXES = (*TEXT_SUFFIXES, *BOOK_READERS)

_LONE_RETURN = re.compile(r"\r(?!\n)")
_CHAPTERS_NAMED = 40
_NOT_A_STORY = re.compile(r"(?:readme|licen[cs]e|copying)", re.IGNORECASE)
_DATASET_RECORDS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")


def _markdown_segments(text: str) -> tuple[Segment, ...]:
    return tuple(Segment(*m.span(), "boilerplate", "markup") for m in _MARKDOWN.finditer(text))


def _fountain_segments(text: str) -> tuple[Segment, ...]:
    """The title page, notes and cut scenes of a screenplay, and a segment for each scene."""
    aside = tuple(Segment(*m.span(), "boilerplate", "markup") for m in _FOUNTAIN.finditer(text))
    script = Story("", text, segments=aside).prose
    headings = [m for m in _SCENE_HEADING.finditer(script) if _follows_a_gap(script, m.start())]
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    scenes = zip(headings, ends, strict=False)
    return (*aside, *(Segment(m.start(), end, "scene", m[0].strip(". ")) for m, end in scenes))


def _follows_a_gap(text: str, line_start: int) -> bool:
    return not text[text.rfind("\n", 0, max(0, line_start - 1)) + 1 : line_start].strip()


def _gutenberg_segments(text: str) -> tuple[Segment, ...]:
    """Project Gutenberg's header and footer."""
    segments = []
    body = 0
    if start := _GUTENBERG_START.search(text):
        body = (_CREDITS.match(text, start.end()) or start).end()
        segments.append(Segment(0, body, "boilerplate", "Project Gutenberg header"))
    if end := _GUTENBERG_END.search(text, body):
        segments.append(Segment(end.start(), len(text), "boilerplate", "Project Gutenberg footer"))
    return tuple(segments)


def _natural_order(path: Path) -> list[_SortKey]:
    """`2` before `10`."""
    return [_split_numbers(part.casefold()) for part in path.with_suffix("").parts]


def chapter_order(path: Path) -> list[tuple[int, _SortKey]]:
    """A sort key that reads numbers in words and Roman numerals, with a prologue first and an
    epilogue last.
    """
    keys = []
    for part in path.with_suffix("").parts:
        name = part.casefold()
        place = bool(_LAST.match(name)) - bool(_FIRST.match(name))
        keys.append((place, _split_numbers(_SPELLED_NUMBER.sub(_in_digits, name))))
    return keys


def _split_numbers(name: str) -> _SortKey:
    pieces = enumerate(re.split(r"([0-9]+)", name))
    return [(int(piece), "") if index % 2 else (0, piece.strip(" _.-")) for index, piece in pieces]


def _in_digits(match: re.Match[str]) -> str:
    if match["words"]:
        values = [_NUMBERS[word] for word in _NUMBER_WORD.findall(match["words"])]
    else:
        plain = [_ROMAN[letter] for letter in match["roman"]]
        values = [-a if a < b else a for a, b in zip(plain, [*plain[1:], 0], strict=True)]
    return f"{match[1]}{sum(values)}"


def files_in(folder: Path) -> list[Path]:
    """Every visible file below a folder, with `2` before `10`. Links are followed."""
    return sorted(_walk(folder, ()), key=_natural_order)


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


def is_metadata_file(path: Path) -> bool:
    return path.name in _DATASET_RECORDS or bool(_NOT_A_STORY.fullmatch(stem_of(path)))


def read_story_files(paths: Sequence[Path], notes: list[Note]) -> list[RawStory]:
    """Read each file as a story named after it, with its markup and licence marked as such."""
    stories, trimmed = [], 0
    encodings: dict[str, str] = {}
    for path in paths:
        if read_book := BOOK_READERS.get(suffix_of(path)):
            text, segments = read_book(path)
        else:
            text, encodings[str(path)] = read_text(path)
            segments = ()
        check_length(text, str(path))
        # Of the same length, so that offsets hold, but with line ends that patterns know.
        lines = _LONE_RETURN.sub("\n", text)
        if suffix_of(path) in (".md", ".markdown"):
            segments = _markdown_segments(lines)
        elif suffix_of(path) == ".fountain":
            segments = _fountain_segments(lines)
        licence = _gutenberg_segments(lines)
        trimmed += bool(licence)
        story = RawStory(text, stem_of(path), str(path), id=stem_of(path), path=str(path))
        story.segments = (*segments, *licence)
        stories.append(story)
    notes += encoding_notes(encodings)
    if trimmed:
        notes.append(
            Note.info(
                "gutenberg_boilerplate",
                f"Set aside Project Gutenberg's header and footer in {counted(trimmed, 'file')}.",
            )
        )
    return stories


def read_folder(
    folder: Path, paths: Sequence[Path], name: str, notes: list[Note]
) -> list[RawStory]:
    """Read `<system>/<name>.txt`. Files with the same name answer the same prompt."""
    stories = read_story_files(paths, notes)
    for story, path in zip(stories, paths, strict=True):
        inner = path.parent.relative_to(folder)
        story.system = inner.as_posix() if inner.parts else name
        story.prompt_id, story.id = stem_of(path), None
    return stories


def join_chapters(paths: Sequence[Path], name: str, place: str, notes: list[Note]) -> RawStory:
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
    notes.append(Note.info("chapters_joined", f"{place}: read as one story, in the order {order}."))
    return RawStory(text, name, place, id=name, segments=tuple(segments))
