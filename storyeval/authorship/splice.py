"""Multi-author stories spliced from single-author ones, for corpora that have none."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from storyeval.authorship.parts import AuthoredStory
from storyeval.core import Segment, Span, Story

PIECES = 5
PIECE_WORDS = (140, 220)

_MAX_STORIES_PER_PROMPT = 40
_STORIES_PER_SOURCE = 2.5
_GAP = "\n\n"


def splice(stories: Sequence[AuthoredStory], seed: int) -> list[AuthoredStory]:
    """Stories of one to five authors, in equal numbers, each from stories on one prompt.

    Each has five pieces, the nth from the nth fifth of its author's story. So a story by one
    author is as long and jumps as often as any other, and only who wrote it differs.
    """
    by_prompt: dict[str, dict[str, list[AuthoredStory]]] = defaultdict(lambda: defaultdict(list))
    for each in sorted(stories, key=lambda each: each.story.id):
        if each.story.prompt_id and each.author_count == 1 and len(each.all_sentences) >= PIECES:
            by_prompt[each.story.prompt_id][each.parts[0].author].append(each)
    spliced = []
    for prompt_id, sources in sorted(by_prompt.items()):
        rng, most = random.Random(f"{seed}/{prompt_id}"), min(PIECES, len(sources))
        wanted = min(_MAX_STORIES_PER_PROMPT, _STORIES_PER_SOURCE * sum(map(len, sources.values())))
        for number in range(round(wanted / most) * most if most > 1 else 0):
            authors = rng.sample(sorted(sources), number % most + 1)
            chosen = [rng.choice(sources[author]) for author in authors]
            cuts = rng.sample(range(1, PIECES), len(chosen) - 1)
            order = [chosen[sum(cut <= place for cut in cuts)] for place in range(PIECES)]
            texts = [_piece(each, place, rng) for place, each in enumerate(order)]
            segments = tuple(_segments(order, texts))
            name = f"spliced/{prompt_id}/{number + 1}"
            story = Story(name, _GAP.join(texts), "spliced", prompt_id, segments=segments)
            spliced.append(AuthoredStory(story))
    return spliced


def _piece(source: AuthoredStory, place: int, rng: random.Random) -> str:
    sentences = source.all_sentences
    fifth = sentences[len(sentences) * place // PIECES : len(sentences) * (place + 1) // PIECES]
    words = rng.randint(*PIECE_WORDS)
    starts = [s.start for s in fifth if source.word_count(Span(s.start, fifth[-1].end)) >= words]
    start = rng.choice(starts) if starts else fifth[0].start
    ends = (
        s.end for s in fifth if s.end > start and source.word_count(Span(start, s.end)) >= words
    )
    return source.prose[start : next(ends, fifth[-1].end)]


def _segments(sources: Sequence[AuthoredStory], texts: Sequence[str]) -> Iterator[Segment]:
    start = 0
    for source, text in zip(sources, texts, strict=True):
        yield Segment(start, start + len(text), "author", source.parts[0].author)
        start += len(text) + len(_GAP)
