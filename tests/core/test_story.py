from storyeval.core import Segment, Span, Story


def test_prose_blanks_skipped_segments_and_keeps_offsets():
    story = Story("s", "Me:\nhi\nOnce.", segments=(Segment(0, 6, "user"), Segment(7, 12, "scene")))
    assert story.prose == "   \n  \nOnce."
    assert Span(7, 12).line(story.text) == 3
