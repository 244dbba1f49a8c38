import pytest

from storyeval import InputError, load

HEADER = ",prompt,human_story,author1,author2,part1,part2,llm_story\n"


def parts_of(story):
    return [(each.label, story.text[each.start : each.end]) for each in story.segments]


def test_parts_are_found_in_the_whole_story(write):
    row = '0,Rain,Wet.,gemma,olmo,It rained. , It rained.,"It rained.\nIt rained."\n'
    [story] = load(write("two.csv", HEADER + row))
    assert parts_of(story) == [("gemma", "It rained."), ("olmo", "It rained.")]
    assert [each.start for each in story.segments] == [0, 11]
    assert (story.system, story.prompt, story.reference) == ("2 authors", "Rain", "Wet.")


def test_parts_that_the_story_lacks_are_joined_and_that_is_said(write):
    corpus = load(write("two.csv", HEADER + "0,Rain,,gemma,olmo,One.,Two.,Something else.\n"))
    assert corpus[0].text == "One. Two."
    assert "parts_joined" in [note.code for note in corpus.notes]


@pytest.mark.parametrize("column", ["author1", "author"])
def test_the_single_author_file_has_no_parts(column, write):
    [story] = load(write("one.csv", f",prompt,{column},llm_story\n0,Rain,orca,It rained.\n"))
    assert (story.system, parts_of(story)) == ("orca", [("orca", "It rained.")])


def test_files_joined_end_to_end_may_leave_later_authors_blank(write):
    rows = "0,Rain,,gemma,,,,Alone.\n1,Rain,,gemma,olmo,One.,Two.,\n"
    assert [story.system for story in load(write("all.csv", HEADER + rows))] == [
        "gemma",
        "2 authors",
    ]


def test_a_missing_part_fails_its_story_and_a_missing_author_is_refused(write):
    [story] = load(write("gap.csv", HEADER + "0,Rain,,gemma,olmo,One.,,One.\n"))
    assert "part 2 is missing" in story.unreadable
    with pytest.raises(InputError, match="line 2: author2 is blank"):
        load(write("bad.csv", HEADER + "0,Rain,,gemma,,One.,Two.,One. Two.\n"))
