"""Compare a check with that of an earlier draft: each finding is new, still there or gone."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from storyeval.continuity.records import CheckedStory, CitedClaim
from storyeval.continuity.result import FORMAT
from storyeval.core import InputError, Note, listed
from storyeval.core.format_versions import check_format
from storyeval.core.records import Record, Result
from storyeval.corpus.paths import as_path
from storyeval.formats.decoding import read_text, suffix_of
from storyeval.formats.toml_files import describe_validation_error
from storyeval.text.words import words


class EarlierCheck(Record):
    """The part of a result that a comparison needs."""

    signature: str | None
    """None if the draft was checked just now, with the same options."""
    stories: tuple[CheckedStory, ...]


def read_earlier_check(since: Any) -> EarlierCheck | None:
    """Open a result, or its JSON as a dict or a file. None if `since` is a draft instead."""
    document, name = since, "The earlier result"
    if isinstance(since, Result):
        document = since.to_dict()
    elif isinstance(since, str | os.PathLike):
        document, name = _read_json(as_path(since)), str(since)
    is_result = isinstance(document, Mapping) and {"stories", "failures"} <= document.keys()
    if not is_result or hasattr(since, "corpus"):
        return None
    check_format(document.get("format", FORMAT), FORMAT, name)
    try:
        return EarlierCheck.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"{name}: this is not the JSON of a check ({describe_validation_error(error, 1)}). "
            "Give that, or the earlier draft itself."
        ) from None


def _read_json(path: Path) -> Any:
    """Text files are tried too, so that JSON saved as `old.txt` is not taken for a story."""
    if suffix_of(path) not in (".json", ".txt", "") or not path.is_file():
        return None
    try:
        return json.loads(read_text(path)[0])
    except (ValueError, RecursionError):
        return None


def compare_drafts(
    stories: Sequence[CheckedStory], earlier: EarlierCheck, signature: str
) -> tuple[tuple[CheckedStory, ...], list[Note]]:
    """The stories with each finding's status, and notes on the limits of the comparison."""
    pairs = list(zip(stories, _match_stories(stories, earlier.stories), strict=True))
    notes = []
    if unpaired := [
        new.id
        for new, old in pairs
        if new.findings is not None and (old is None or old.findings is None)
    ]:
        text = f"No earlier draft of {listed(unpaired)} was read, so nothing is compared."
        notes.append(Note.info("no_earlier_draft", text))
    if partly := [old.id for _, old in pairs if old and 0 < old.read_share < 1]:
        text = (
            f"the earlier draft of {listed(partly)} was read only in part, "
            "so a finding marked new may have been there."
        )
        notes.append(Note.warning("earlier_draft_read_in_part", text))
    if earlier.signature and _method(earlier.signature) != _method(signature):
        text = "The earlier result has another signature, which alone can move findings."
        notes.append(Note.info("signature_changed", text))
    return tuple(_compare_story(new, old) if old else new for new, old in pairs), notes


def _method(signature: str) -> str:
    """The signature less its ignore list, since an ignored finding is neither new nor gone."""
    return signature.partition("|ignore:")[0]


def _match_stories(
    stories: Sequence[CheckedStory], earlier: Sequence[CheckedStory]
) -> list[CheckedStory | None]:
    """Each story's earlier draft, by id or else by prompt, since drafts get renamed."""
    if len(stories) == len(earlier) == 1:
        return list(earlier)
    by_id = {each.id: each for each in earlier}
    by_prompt = {each.prompt_id: each for each in earlier if each.prompt_id}
    prompts = {each.prompt_id for each in stories}
    if len(by_prompt) < len(earlier) or len(prompts) < len(stories):
        by_prompt = {}
    return [by_id.get(each.id) or by_prompt.get(each.prompt_id or "") for each in stories]


def _compare_story(new: CheckedStory, old: CheckedStory) -> CheckedStory:
    if old.findings is None or new.findings is None:
        return new
    known = (*old.findings, *old.unverified)
    findings = tuple(
        each.with_status("still_there" if each.id in old.ignored or _is_in(each, known) else "new")
        for each in new.findings
    )
    # What is now doubtful, ignored or unverified has not gone, nor has what was not read again.
    present = (*new.findings, *new.hidden, *new.unverified)
    gone = tuple(each.with_status("gone") for each in old.findings if not _is_in(each, present))
    return new.replace(
        findings=findings, gone=gone if new.read_share == 1 else None, was_compared=True
    )


def _is_in(claim: CitedClaim, others: Sequence[CitedClaim]) -> bool:
    return any(_is_same_error(claim, other) for other in others)


def _is_same_error(one: CitedClaim, other: CitedClaim) -> bool:
    """A model may quote an error differently in two runs, so one shared passage can be enough."""
    if one.id == other.id:
        return True
    ours, theirs = ([words(p.quote) for p in each.evidence[:2]] for each in (one, other))
    same_subject = (one.kind, one.entity.casefold()) == (other.kind, other.entity.casefold())
    return ours == theirs or (same_subject and ours[-1] == theirs[-1])
