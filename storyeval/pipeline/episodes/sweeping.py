"""Every model with every persona."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from storyeval.core import InputError, Progress, counted, silent
from storyeval.gym.episode import Rules
from storyeval.gym.persona import PersonaLike, load_personas
from storyeval.gym.simulation import USER_STEP, Simulation
from storyeval.gym.transcript import Transcript
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.llm import CallOptions, Model, ModelLike, Session, open_session
from storyeval.pipeline.episodes.concluding import conclude
from storyeval.pipeline.episodes.panel import EpisodeJudges, Remarks
from storyeval.pipeline.episodes.result import GymResult
from storyeval.runs import folder

# For each judge's two calls about an episode: both instructions, and both replies.
_JUDGING_TOKENS = 1500, 900


def run_episodes(
    models: ModelLike | Sequence[ModelLike],
    *,
    user_model: ModelLike,
    judges: PanelLike | None = None,
    personas: Sequence[PersonaLike] = (),
    turns: int | None = None,
    repeats: int = 1,
    pacing: str = "benchmark",
    refine: bool = False,
    out: Path | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **calls: Unpack[CallOptions],
) -> GymResult:
    """Have each model tell a story with each persona, played by `user_model`, and judge them.

    `personas` are bundled names, files or folders; by default all eight. `turns` overrides their
    own limits. Replies are cached, so the same call again resumes a sweep that was cut short.
    """
    rules = Rules(pacing, turns, refine)
    cast = load_personas([personas] if isinstance(personas, str | os.PathLike) else personas)
    remarks = Remarks()
    with open_session(**calls) as session:
        tellers, user = open_storytellers(session, models), session.model(user_model)
        panel = open_panel(session, judges) if judges else None
        # Persona by persona, so that a budget which runs out leaves episodes that compare.
        sweep = [
            Simulation(teller, user, persona, rules, repeat, seed)
            for repeat in range(1, repeats + 1)
            for persona in cast
            for teller in tellers
        ]
        if session.dry_run:
            length = sum(simulation.estimate() for simulation in sweep)
            for member in panel.judges if panel else ():
                tokens_in, tokens_out = (len(sweep) * each for each in _JUDGING_TOKENS)
                member.expect(2 * len(sweep), 2 * length + tokens_in, tokens_out)
            remarks.notes.append("That is for typical episodes, and counts cached replies too.")
            return conclude([], session, remarks, None, [], seed)
        if out is not None:
            folder.claim(out, [])
        played = session.map(Simulation.play, sweep, stage="episodes", progress=progress)
        transcripts = [Transcript.of_episode(row) for row in played if isinstance(row, dict)]
        if judges:
            EpisodeJudges(judges, session, progress, remarks).assess(transcripts)
    turns_taken = [s for t in transcripts for s in t.record.steps if s.step == USER_STEP]
    if lapses := sum(step.degraded for step in turns_taken):
        remarks.notes.append(
            f"Warning: the simulated user's reply was malformed in {lapses:,} of "
            f"{counted(len(turns_taken), 'turn')}. Those turns may be out of character."
        )
    return conclude(transcripts, session, remarks, out, [], seed)


def open_storytellers(session: Session, models: ModelLike | Sequence[ModelLike]) -> list[Model]:
    given = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    tellers = [session.model(model) for model in given]
    if not tellers:
        raise InputError("No model was named. Add --models, such as --models openai:gpt-4.1.")
    name, count = Counter(teller.name for teller in tellers).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two models are called {name!r}. Give each a name in a model file.")
    return tellers
