"""From whatever the user has to a Corpus."""

import logging
from collections.abc import Mapping
from dataclasses import fields, replace

from storyeval.core import Note, Story
from storyeval.corpus.collection import Corpus, SpilledStories
from storyeval.corpus.ids import settle_prompt_ids, settle_story_ids
from storyeval.corpus.references import join_references, references_as_system
from storyeval.corpus.sources import Source, SourceReader
from storyeval.corpus.spelling import describe, respellings, spelling_warnings
from storyeval.corpus.story_rows import STORY_COLUMNS
from storyeval.formats.sheet import check_chosen

log = logging.getLogger(__name__)


def load(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    references: Source | None = None,
    rank_references: bool = False,
    chapters: bool = False,
) -> Corpus:
    """Read stories, and give each an id, a system and, where it has a prompt, a prompt id.

    `source` is a file, a folder, or a list of those; a list of texts, rows or stories; a dict of
    columns or of systems; a DataFrame or a Hugging Face dataset; or what `generate` returned.
    `columns` says which column is which, as in `{"text": "Story"}`. `references`, in any of those
    forms, are joined by prompt, and `rank_references` also enters them as the system `human`.
    `chapters` reads a folder, or several files, as one story. Bad input raises InputError.
    """
    if isinstance(source, Corpus) and references is None and not rank_references:
        return source
    reader = SourceReader(columns or {}, chapters)
    drafts = reader.read(source)
    notes, files, sheets = reader.notes, reader.files, reader.sheets
    if isinstance(source, Corpus):
        files += source.files
    if respelt := respellings(draft.system for draft in drafts):
        notes.append(Note.info("names_merged", f"Took the system {describe(respelt)}."))
        for draft in drafts:
            draft.system = respelt.get(draft.system, draft.system)
    settle_prompt_ids(drafts, notes)
    if references is not None:
        join_references(
            drafts, replace(reader, chapters=False, prefer_reference=True).read(references), notes
        )
    check_chosen(reader.columns, STORY_COLUMNS, sheets)
    if rank_references:
        drafts += references_as_system(drafts)
    settle_story_ids(drafts)
    notes += spelling_warnings(draft.system for draft in drafts)
    stories = tuple(
        Story(**{each.name: getattr(draft, each.name) for each in fields(Story)})
        for draft in drafts
    )
    slots = tuple(draft.slot for draft in drafts)
    held = SpilledStories(stories, slots, reader.shelf) if any(slots) else stories
    corpus = Corpus(held, tuple(notes), tuple(files))
    for line in (*notes, f"Read {corpus.describe()}."):
        log.info(line)
    return corpus
