"""One story's graph."""

from storyeval.continuity import linter
from storyeval.continuity.graph.result import GraphResult
from storyeval.continuity.options import CheckOptions
from storyeval.continuity.tiers import ModelTier
from storyeval.core import Context, InputError, Note, Story, listed
from storyeval.corpus.collection import Corpus
from storyeval.llm import Session
from storyeval.text.language import looks_english


def graph_story(
    corpus: Corpus, story_id: str | None, options: CheckOptions, context: Context, session: Session
) -> GraphResult:
    """The graph that `check` would read with these options. `story_id` picks a story from many."""
    story = _chosen(corpus, story_id)
    if reason := story.unreadable:
        raise InputError(f"{story.path or story.id}: {reason}, so it has no graph. Name another.")
    if options.model is None:
        warning = f"{story.id} does not seem to be in English, so only its scenes are reliable."
        notes = () if looks_english(story.prose) else (Note.warning("not_english", warning),)
        signature = str(linter.SIGNATURE)
        return GraphResult.of(
            linter.analyse(story).graph, signature=signature, read_share=1, notes=notes
        )
    tier = ModelTier((), context, options, session, session.model(options.model))
    graph, read_share, failures = tier.extract(story)
    return GraphResult.of(
        graph,
        signature=str(tier.signature()),
        read_share=read_share,
        failures=failures,
        notes=session.notes,
        usage=session.usage,
        pending=session.pending,
    )


def _chosen(corpus: Corpus, story_id: str | None) -> Story:
    matching = [story for story in corpus if story_id in (None, story.id)]
    if len(matching) == 1:
        return matching[0]
    problem = f"There is no story {story_id!r}" if story_id else "A graph is of one story"
    raise InputError(f"{problem}. Choose one with --story: {listed(story.id for story in corpus)}.")
