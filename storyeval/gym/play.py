"""A person plays an episode with each model, not knowing which is which, and rates it."""

import random
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Unpack

from storyeval.core import Failure, InputError, Result
from storyeval.core.files import check_writable, write_json
from storyeval.corpus.ids import prompt_id_of
from storyeval.gym.api import open_storytellers
from storyeval.gym.episode import Episode, Rules
from storyeval.gym.messages import Said
from storyeval.gym.persona import DEFAULT_TURNS, MAX_KEYWORDS, Profile
from storyeval.gym.ratings import gym_rubric
from storyeval.gym.templates import wording
from storyeval.gym.transcript import Row
from storyeval.llm import CallFailed, CallOptions, ModelLike, Stopped, open_session
from storyeval.runs.folder import MANIFEST

if TYPE_CHECKING:
    import pandas as pd


class Player(Protocol):
    def tell(self, text: str, *, heading: bool = False) -> None: ...

    def ask(self, question: str) -> str | None:
        """None once the person has gone."""


@dataclass(frozen=True)
class PlayResult(Result):
    episodes: tuple[Row, ...]
    """Each one's `id`, `system`, `file`, `ended` and `scores`, in the order played."""
    failures: tuple[Failure, ...]

    def to_dict(self) -> Row:
        failures = [failure.to_dict() for failure in self.failures]
        return {"episodes": list(self.episodes), "failures": failures, "pending": 0}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.episodes))


def play(
    models: ModelLike | Sequence[ModelLike],
    player: Player,
    *,
    rater: str,
    out: Path,
    turns: int = DEFAULT_TURNS,
    pacing: str = "benchmark",
    refine: bool = False,
    **calls: Unpack[CallOptions],
) -> PlayResult:
    """Each episode is a file of its own in `out`, saved after every turn and every rating."""
    if calls.get("batch") or calls.get("dry_run"):
        raise InputError("A person cannot play with --batch or --dry-run. Leave them out.")
    if not rater.strip():
        raise InputError("--rater is blank. Give a name or a code for the person playing.")
    if (out / MANIFEST).exists():
        raise InputError(f"{out} holds a run. Keep played episodes in a folder of their own.")
    check_writable(out / "played.json")
    rules, played, failures = Rules(pacing, turns, refine), [], []
    with open_session(**calls) as session:
        tellers = open_storytellers(session, models)
        # Not seeded: one order for everybody would favour a model by its place.
        random.shuffle(tellers)
        profile = _interview(player)
        for number, teller in enumerate(tellers, start=1):
            name = f"played-{uuid.uuid4().hex[:8]}"
            episode = Episode(teller, profile, rules, name)
            sitting = _Sitting(episode, player, rater, name, out / f"{name}.json", {})
            player.tell(f"Story {number} of {len(tellers)}", heading=True)
            stayed = sitting.sit()
            about = {"id": name, "system": teller.name, "file": str(sitting.file)}
            played.append(about | {"ended": episode.ended, "scores": sitting.scores})
            if sitting.error:
                failures.append(Failure(name, "episode", sitting.error))
            if not stayed:
                break
    return PlayResult(tuple(played), tuple(failures))


def _interview(player: Player) -> Profile:
    questions = wording()["play"]
    while not (need := player.ask(questions["need"])):
        if need is None:
            raise InputError("No answer came. Play in a terminal, and say what is on your mind.")
    answers = {each: answer for each in questions["questions"] if (answer := player.ask(each))}
    keywords = (word.strip() for word in (player.ask(questions["keywords"]) or "").split(","))
    return Profile(need, answers, tuple(filter(None, keywords))[:MAX_KEYWORDS])


@dataclass
class _Sitting:
    episode: Episode
    player: Player
    rater: str
    name: str
    file: Path
    scores: dict[str, int]
    error: str | None = "it was broken off before the story began"

    def sit(self) -> bool:
        """False if the person has gone."""
        self._save()
        try:
            return self._converse() and self._rate()
        except (CallFailed, Stopped) as failure:
            self.error = failure.reason
            self.player.tell("This story broke off. The reason is given at the end.")
            return isinstance(failure, CallFailed)
        finally:
            self._save()

    def _converse(self) -> bool:
        reply = self.episode.open()
        self.error = None
        self._show(reply)
        while not self.episode.ended:
            self._save()
            action = self.player.ask("A number, your own words, or /end")
            if action in (None, "/end"):
                self.episode.leave()
                return action is not None
            if action:
                choice = {str(n): each for n, each in enumerate(reply.choices, 1)}.get(action)
                reply = self.episode.answer(choice or action, choice=choice)
                self._show(reply)
        return True

    def _show(self, reply: Said) -> None:
        self.player.tell(reply.content)
        if reply.artifact:
            self.player.tell(f"[{reply.artifact.summary}]\n{reply.artifact.text}")
        if reply.choices:
            self.player.tell("\n".join(f"{n}. {each}" for n, each in enumerate(reply.choices, 1)))

    def _rate(self) -> bool:
        rubric = gym_rubric()
        self.player.tell("Rate it, from 1 (very poor) to 5 (excellent). Enter skips.", heading=True)
        for criterion in rubric.criteria:
            allowed = rubric.answers(criterion)
            question = f"{wording()['play']['rating'][criterion.name]} ({'/'.join(allowed)})"
            while (answer := self.player.ask(question)) not in (None, "", *allowed):
                self.player.tell(f"Type one of {', '.join(allowed)}.")
            if answer is None:
                return False
            if answer:
                self.scores[criterion.name] = int(answer)
                self._save()
        return True

    def _save(self) -> None:
        episode = self.episode
        sheet = {"rater": self.rater, "kind": "human", "scores": self.scores}
        row = episode.to_row(
            id=self.name,
            prompt_id=prompt_id_of(episode.profile.need),
            signature=episode.rules.signature(user="a person"),
            persona=str(episode.profile),
            ratings=[sheet] if self.scores else [],
            error=self.error,
        )
        write_json(self.file, row)
