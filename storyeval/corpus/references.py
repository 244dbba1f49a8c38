"""Human stories that the systems' stories are compared with."""

import re
from collections.abc import Sequence

from storyeval.core import InputError, Note, Story, counted
from storyeval.corpus.ids import RawStory, prompt_id_of, text_key
from storyeval.corpus.spelling import name_key

HUMAN_SYSTEM = "human"


def join_references(
    drafts: Sequence[RawStory], references: Sequence[RawStory], notes: list[Note]
) -> None:
    """Give each story the reference for its prompt, matched by wording or else by id."""
    index: dict[tuple[str, str], RawStory] = {}
    for reference in references:
        if not _keys(reference):
            raise InputError(
                f"{reference.place}: this reference has no prompt to be joined by. "
                "Add a prompt or prompt_id column, or put it in its story's 'reference' column."
            )
        for key in _keys(reference) if reference.text.strip() else ():
            first = index.setdefault(key, reference)
            if first.text != reference.text and key == _keys(reference)[0]:
                raise InputError(
                    f"{reference.place}: a second reference for the prompt of {first.place}. "
                    "Keep one reference a prompt."
                )
    used, lacking = set(), 0
    for draft in drafts:
        match = next((index[key] for key in _keys(draft) if key in index), None)
        if match is None:
            lacking += draft.reference is None
        else:
            draft.reference = _prose(match)
            used.add(match.text)
    unmatched = len({reference.text for reference in references} - used)
    notes.append(
        Note.info(
            "references_joined",
            f"References: {len(used):,} joined, {unmatched:,} unmatched; "
            f"{counted(lacking, 'story')} left without one.",
        )
    )


def _prose(reference: RawStory) -> str:
    """Without the licence or markup that would not count in a story either."""
    prose = Story("", reference.text, segments=reference.segments).prose
    return prose if prose == reference.text else re.sub(" {2,}", " ", prose).strip()


def _keys(draft: RawStory) -> list[tuple[str, str]]:
    keys = [("prompt", prompt_id_of(draft.prompt))] if draft.prompt else []
    return keys + ([("id", draft.prompt_id)] if draft.prompt_id else [])


def references_as_system(drafts: Sequence[RawStory]) -> list[RawStory]:
    """Each distinct reference as a story of the system `human`, with no reference of its own."""
    if clash := next((draft for draft in drafts if name_key(draft.system) == HUMAN_SYSTEM), None):
        raise InputError(
            f"{clash.place}: the corpus already has a system named {clash.system!r}. "
            "Rename it, or leave out --rank-references."
        )
    humans: dict[tuple[str | None, str], RawStory] = {}
    for draft in drafts:
        if draft.reference is not None:
            human = RawStory(draft.reference, HUMAN_SYSTEM, draft.place, len(humans) + 1)
            human.prompt_id, human.prompt = draft.prompt_id, draft.prompt
            humans.setdefault((draft.prompt_id, text_key(draft.reference)), human)
    if not humans:
        raise InputError("There are no references to rank. Give some with --references FILE.")
    return list(humans.values())
