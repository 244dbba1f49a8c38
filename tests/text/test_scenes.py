import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.core import Segment, Story
from storyeval.text.headings import heading
from storyeval.text.scenes import split_scenes
from storyeval.text.words import count_words, words

LONG = "The mill wheel turned all day long. " * 30


def outline(story, **options):
    return [(each.chapter, each.title, each.opened_by) for each in split_scenes(story, **options)]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("## The Mill", "The Mill"),
        ("**Chapter 2: Thaw**", "Chapter 2: Thaw"),
        ("CHAPTER XIV.", "CHAPTER XIV."),
        ("Part Twenty-One", "Part Twenty-One"),
        ("Epilogue", "Epilogue"),
        ("IV.", "IV."),
        ("LETTER IV: THE THAW", "LETTER IV: THE THAW"),
        ("HENRY V. Then bring the horses.", None),
        ("Part one of the plan had failed.", None),
        ("I ran.", None),
        ("#1 fan, that was me.", None),
    ],
)
def test_headings(line, title):
    assert heading(line) == title


def test_headings_open_chapters_and_break_marks_open_scenes():
    text = (
        "# The Mill\n\nChapter 1\n\nRain fell.\n\n* * *\n\nIt stopped.\n\nChapter 2\n\nSnow fell."
    )
    assert outline(text) == [
        (1, "Chapter 1", "start"),
        (1, "Chapter 1", "break"),
        (2, "Chapter 2", "heading"),
    ]
    assert split_scenes(text)[1].of(text) == "It stopped."


def test_a_shift_of_time_opens_a_scene_once_there_is_a_scene_to_close():
    assert outline(f"{LONG}\n\nThree days later the miller died.")[1][2] == "shift"
    assert len(outline("Rain fell.\n\nThree days later the miller died.")) == 1


def test_known_scenes_are_kept_and_not_divided_by_guesswork():
    first = f"{LONG}\n\nThe next morning it froze. "
    text = first + "Then it thawed."
    segments = (Segment(0, len(first), "scene"), Segment(len(first), len(text), "scene"))
    scenes = split_scenes(Story("s", text, segments=segments))
    assert [scene.start for scene in scenes] == [0, len(first)]


def test_files_are_chapters_and_boilerplate_is_in_no_scene():
    text = "LICENCE\n\nRain fell.\n\nSnow fell."
    segments = (
        Segment(0, 7, "boilerplate"),
        Segment(9, 19, "file", "a"),
        Segment(21, 31, "file", "b"),
    )
    scenes = split_scenes(Story("s", text, segments=segments))
    assert [(scene.title, scene.of(text)) for scene in scenes] == [
        ("a", "Rain fell."),
        ("b", "Snow fell."),
    ]


def test_a_long_scene_is_cut_evenly():
    sizes = [scene.words for scene in split_scenes("\n\n".join([LONG] * 10))]
    assert sizes == [1050, 1050]


def test_a_text_with_no_words_has_no_scenes():
    assert split_scenes("\n\n* * *\n") == []


PIECES = ["rain", "Snow", ". ", " ", "\n\n", "\r\n", "***", "Chapter 2", "Meanwhile", "“", "—"]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map(" ".join), st.integers(1, 12))
def test_every_word_is_in_exactly_one_scene_and_none_is_too_long(text, longest):
    scenes = split_scenes(text, longest=longest)
    assert [word for scene in scenes for word in words(scene.of(text))] == words(text)
    assert all(0 < scene.words == count_words(scene.of(text)) <= longest for scene in scenes)
    assert [scene.number for scene in scenes] == list(range(1, len(scenes) + 1))
