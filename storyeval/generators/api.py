"""`generate`: have the reference systems, or the user's own, write a story for each prompt."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Unpack

from storyeval.core import InputError, Progress, silent
from storyeval.corpus import Source
from storyeval.corpus.paths import as_path
from storyeval.corpus.prompts import WritingPrompt, load_prompts
from storyeval.generators import revise as revising
from storyeval.generators.attempt import Attempt, attempt
from storyeval.generators.configs import SystemConfig, choose_systems
from storyeval.generators.context import GenerationContext
from storyeval.generators.output import check_out, files_of, save
from storyeval.generators.result import GenerateResult
from storyeval.llm import CallOptions, ModelLike, open_session

__all__ = ["DEFAULT_WORDS", "GenerateResult", "generate"]

DEFAULT_WORDS = 1000


def generate(
    prompts: Source,
    *,
    model: ModelLike,
    systems: str | Iterable[str] = "single-pass",
    words: int = DEFAULT_WORDS,
    roles: Mapping[str, ModelLike] | None = None,
    revise: bool = False,
    columns: Mapping[str, str] | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GenerateResult:
    """Write a story for each prompt with each system.

    A story that cannot be finished is in the result's `failures`, and not in its `corpus`.

    Args:
        prompts: A list of prompts, a text file with one a line, or a table with a prompt column.
        model: The model that writes: `provider:name`, a model file, a ModelSpec or a function.
        systems: Their names, each perhaps with options, as in `storywriter:weave=off`.
        words: The length to aim for.
        roles: Models for particular agents, as in `{"critic": "openai:gpt-4.1"}`.
        revise: Have the sentences that the offline continuity check faults rewritten.
        columns: Which column of a table is which, as in `{"prompt": "Premise"}`.
        out: A table to save the stories in. Their traces are saved beside it.
        seed: Another seed gives other stories.
        progress: Called with a stage's name, the stories done and the stories in all.
        calls: The options of every call to a model, such as `batch`, `max_cost` and `dry_run`.
    """
    if not isinstance(words, int) or words < 1:
        raise InputError(f"The length is {words!r} words. Give a whole number of 1 or more.")
    roles, path = roles or {}, None if out is None else as_path(out)
    entrants = choose_systems(systems, roles, revise=revise)
    if path is not None:
        check_out(path, files_of(prompts))
    # By prompt, so that a budget that runs out leaves the systems with the same prompts done.
    tasks = [(p, entrant) for p in load_prompts(prompts, columns=columns) for entrant in entrants]
    with open_session(**calls) as session:
        models = {each.name: each.models(session, model, roles) for each in entrants}
        signatures = {
            each.name: str(each.signature(models[each.name], words, seed)) for each in entrants
        }

        def work(task: tuple[WritingPrompt, SystemConfig]) -> Attempt:
            prompt, entrant = task
            own = models[entrant.name]
            desk = GenerationContext(
                prompt.text, words, session, own, seed=seed, columns=prompt.columns
            )
            return attempt(entrant, prompt, desk, signatures[entrant.name])

        shown = progress if session.calls_models else silent
        outcomes = session.map(work, tasks, stage="generate", progress=shown)
    attempts = tuple(each for each in outcomes if isinstance(each, Attempt))
    result = GenerateResult(
        model=models[entrants[0].name][""].name,
        words=words,
        usage=session.usage,
        pending=session.pending,
        dry_run=session.dry_run,
        attempts=attempts,
        _signatures=signatures,
        _notes=(*session.notes, *_idle_roles(roles, attempts)),
    )
    if path is not None and not session.dry_run:
        save(result, path, is_unfinished=session.is_unfinished)
    return result


def _idle_roles(roles: Iterable[str], attempts: Sequence[Attempt]) -> Iterator[str]:
    """A character's name, or a role of the user's own, cannot be checked before the writing."""
    if all(each.story for each in attempts):
        played = {call.role for each in attempts for call in each.calls}
        known = {revising.ROLE, *played, *(role.partition(".")[0] for role in played)}
        for given in roles:
            if given.rpartition("/")[2] not in known:
                yield f"Warning: no agent had the role {given!r}, so its model was not used for it."
