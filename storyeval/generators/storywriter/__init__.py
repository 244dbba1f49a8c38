"""StoryWriter (THU-KEG, 2025): events, woven into chapters, written one sub-event at a time."""

from storyeval.generators.storywriter.planning import SUB_EVENTS, StoryWriterOptions, event_count
from storyeval.generators.storywriter.writing import write
from storyeval.generators.system import Size, System


def _size(words: int, options: StoryWriterOptions) -> Size:
    events = event_count(words, options)
    turns, plan = events * SUB_EVENTS, 150 + 300 * events
    drafts = turns * (1 + options.rewrite)
    history = words // 20 + 2 * words // turns
    reading = (3 + events + drafts) * plan + drafts * history + turns * words // 2
    return Size(3 + events + drafts + turns - 3, reading, plan + 2 * words + 40 * turns)


SYSTEMS = (
    System(
        "storywriter",
        "an outline of events, woven into chapters and written with a compressed history",
        write,
        ("outliner", "validator", "divider", "weaver", "compressor", "writer", "rewriter"),
        StoryWriterOptions,
        ("storywriter",),
        _size,
    ),
)
