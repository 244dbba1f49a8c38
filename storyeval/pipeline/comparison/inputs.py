"""What `compare` reads: the prompts, and the user's own stories matched to them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from storyeval.core import InputError, counted
from storyeval.corpus import Corpus, Source, load
from storyeval.corpus.ids import prompt_id_of
from storyeval.corpus.prompts import PROMPT_COLUMNS, WritingPrompt, load_prompts


def read_inputs(
    prompts: Source, corpus: Source | None, columns: Mapping[str, str], systems: Sequence[str]
) -> tuple[Sequence[WritingPrompt], Corpus]:
    """Of `columns`, those that a table of prompts can have are its, and the rest the corpus's."""
    if corpus is None:
        return load_prompts(prompts, columns=columns), Corpus(())
    theirs = {name: header for name, header in columns.items() if name not in PROMPT_COLUMNS}
    loaded = load_prompts(prompts, columns={n: h for n, h in columns.items() if n not in theirs})
    return loaded, _entered(load(corpus, columns=theirs), loaded, systems)


def _entered(own: Corpus, prompts: Sequence[WritingPrompt], systems: Sequence[str]) -> Corpus:
    """The user's stories for these prompts: found by the prompt's text, or else by its id."""
    if clash := next((name for name in own.systems if name in systems), None):
        raise InputError(
            f"The corpus has a system named {clash!r}, like one that is to be run. "
            "Rename it, as in --corpus mine=FILE, or leave it out of --systems."
        )
    by_id = {prompt.id: prompt for prompt in prompts}
    by_text = {prompt_id_of(prompt.text): prompt for prompt in prompts}
    stories = []
    for story in own:
        prompt = by_id.get(story.prompt_id or "")
        if story.prompt and not (
            prompt and prompt_id_of(prompt.text) == prompt_id_of(story.prompt)
        ):
            prompt = by_text.get(prompt_id_of(story.prompt))
        if prompt is not None:
            reference = story.reference or prompt.reference
            stories.append(
                replace(story, prompt_id=prompt.id, prompt=prompt.text, reference=reference)
            )
    if not stories:
        raise InputError(
            "No story in the corpus is for one of these prompts. "
            "Give it a prompt column with the same texts, or the same prompt_id."
        )
    notes = own.notes
    if others := len(own) - len(stories):
        notes += (f"Warning: left out {counted(others, 'story')} written for other prompts.",)
    return replace(own, stories=tuple(stories), notes=notes)
