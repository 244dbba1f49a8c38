"""Have the reference systems, or the user's own, write a story for each prompt."""

from collections.abc import Iterable, Mapping
from typing import Unpack

from storyeval.core import InputError, Progress, silent
from storyeval.corpus import Source
from storyeval.corpus.prompts import WritingPrompt, load_prompts
from storyeval.generators.attempt import Attempt, attempt
from storyeval.generators.desk import Desk
from storyeval.generators.entrants import Entrant, choose_entrants
from storyeval.llm import CallOptions, ModelLike, open_session
from storyeval.pipeline.generate_result import GenerateResult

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
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GenerateResult:
    """Write a story of about `words` words for each prompt with each system.

    A system's options follow its name, as in `storywriter:weave=off`. `roles` gives agents models
    of their own, and `revise` mends the continuity errors that the offline check finds. Another
    `seed` gives other stories. A story that cannot be finished is a failure, not in the corpus.
    """
    if not isinstance(words, int) or words < 1:
        raise InputError(f"The length is {words!r} words. Give a whole number of 1 or more.")
    roles = roles or {}
    entrants = choose_entrants(systems, roles, revise=revise)
    # By prompt, so that a budget that runs out leaves the systems with the same prompts done.
    tasks = [(prompt, entrant) for prompt in load_prompts(prompts) for entrant in entrants]
    with open_session(**calls) as session:
        models = {each.name: each.models(session, model, roles) for each in entrants}
        signatures = {
            each.name: str(each.signature(models[each.name], words, seed)) for each in entrants
        }

        def work(task: tuple[WritingPrompt, Entrant]) -> Attempt:
            prompt, entrant = task
            own = models[entrant.name]
            desk = Desk(prompt.text, words, session, own, seed=seed, columns=prompt.columns)
            return attempt(entrant, prompt, desk, signatures[entrant.name])

        shown = progress if session.calls_models else silent
        outcomes = session.map(work, tasks, stage="generate", progress=shown)
    return GenerateResult(
        tuple(each for each in outcomes if isinstance(each, Attempt)),
        signatures,
        models[entrants[0].name][""].name,
        words,
        session.usage,
        session.pending,
        session.dry_run,
        tuple(session.notes),
    )
