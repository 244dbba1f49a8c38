"""Ids for prompts and stories, where the files give none or repeat them.

A story as a reader found it, before the whole corpus settles its ids.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from storyeval.core import InputError, Note, Segment, listed
from storyeval.core.signature import digest
from storyeval.core.spill_buffer import Slot


@dataclass(slots=True)
class RawStory:
    text: str
    system: str
    place: str
    """Where it came from, as an error message would say it."""
    row: int = 1
    id: str | None = None
    prompt_id: str | None = None
    prompt: str | None = None
    reference: str | None = None
    segments: tuple[Segment, ...] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    slot: Slot | None = None
    """Where the text lies, if it has been put on a shelf."""


MAX_WORDS = 2_000_000

MAX_CHARACTERS = 30_000_000


def check_length(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS or (
        len(text) > 2 * MAX_WORDS and len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS
    ):
        raise InputError(
            f"{place}: a story may have up to {MAX_WORDS:,} words and {MAX_CHARACTERS:,} "
            "characters, and this has more. Split it into volumes."
        )


_STRAIGHT = str.maketrans("‘’ʼ“”„", "'''\"\"\"")


class RepeatedIdError(InputError):
    """Two stories have one id."""


def text_key(text: str) -> str:
    """A hash of a text that its case, spacing and style of quotation mark do not change."""
    plain = unicodedata.normalize("NFKC", text).translate(_STRAIGHT).casefold()
    return digest(re.sub(r"\s+", " ", plain).strip(), 10)


@lru_cache(maxsize=4096)
def prompt_id_of(prompt: str) -> str:
    return f"p{text_key(prompt)}"


def settle_prompt_ids(drafts: Sequence[RawStory], notes: list[Note]) -> None:
    """Give each prompt without an id the one it has in another file, or else its hash."""
    ids_of: dict[str, set[str]] = defaultdict(set)
    prompts_of: dict[str, dict[str, str]] = defaultdict(dict)
    for draft in drafts:
        if draft.prompt is not None and draft.prompt_id is not None:
            ids_of[prompt_id_of(draft.prompt)].add(draft.prompt_id)
            prompts_of[draft.prompt_id][prompt_id_of(draft.prompt)] = draft.prompt
    for draft in drafts:
        if draft.prompt is not None and draft.prompt_id is None:
            given = ids_of[prompt_id_of(draft.prompt)]
            draft.prompt_id = next(iter(given)) if len(given) == 1 else prompt_id_of(draft.prompt)
    if unlike := [prompt_id for prompt_id, prompts in prompts_of.items() if len(prompts) > 1]:
        notes.append(
            Note.warning(
                "prompt_id_conflict",
                f"stories with one prompt_id have different prompts ({listed(unlike, 3)}). "
                "They are still compared with each other.",
            )
        )


def settle_story_ids(drafts: Sequence[RawStory]) -> None:
    """Build missing ids, prefix those that repeat across systems, and refuse true duplicates."""
    _refuse_repeats(drafts, within_system=True)
    if any(count > 1 for count in Counter(d.id for d in drafts if d.id is not None).values()):
        for draft in drafts:
            if draft.id is not None:
                draft.id = f"{draft.system}/{draft.id}"
    taken = {draft.id for draft in drafts}
    samples: Counter[str] = Counter()
    for draft in drafts:
        base = f"{draft.system}/{draft.prompt_id or draft.row}"
        while draft.id is None:
            samples[base] += 1
            candidate = base if samples[base] == 1 else f"{base}#{samples[base]}"
            if candidate not in taken:
                draft.id = candidate
                taken.add(candidate)
    _refuse_repeats(drafts, within_system=False)


def _refuse_repeats(drafts: Sequence[RawStory], *, within_system: bool) -> None:
    seen: dict[tuple[str, str], RawStory] = {}
    for draft in drafts:
        if draft.id is None:
            continue
        first = seen.setdefault((draft.system if within_system else "", draft.id), draft)
        if first is not draft:
            raise RepeatedIdError(
                f"{draft.place}: duplicate id {draft.id!r}, first used at {first.place}. "
                "Give each story its own id, or remove the repeat."
            )
