"""Putting episodes before a panel, which rates each and looks for overrides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from storyeval.core import Failure, Progress, counted, listed
from storyeval.corpus import Corpus
from storyeval.gym.overrides import OverrideClaim, agreed_overrides, ask_for_overrides
from storyeval.gym.ratings import gym_rubric
from storyeval.gym.transcript import RatingSheet, Transcript
from storyeval.judges.api import judge
from storyeval.judges.panel import PanelLike, open_panel
from storyeval.llm import CallFailed, Pending, Session, Stopped


@dataclass
class Remarks:
    """What the result must say besides its figures."""

    notes: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class EpisodeJudges:
    judges: PanelLike
    session: Session
    progress: Progress
    remarks: Remarks

    def assess(self, transcripts: Sequence[Transcript]) -> None:
        """Replace whatever judges' verdicts the transcripts came with."""
        if whole := [each for each in transcripts if not each.error]:
            self._rate(whole)
            self._find_overrides(whole)

    def _rate(self, transcripts: Sequence[Transcript]) -> None:
        stories = Corpus(tuple(each.story for each in transcripts))
        result = judge(
            stories,
            model=self.judges,
            rubric=gym_rubric(),
            session=self.session,
            progress=self.progress,
        )
        sheets: dict[str, dict[tuple[str, int], RatingSheet]] = defaultdict(dict)
        for row in result.ratings:
            blank = RatingSheet(rater=row["rater"], kind="judge")
            sheet = sheets[row["story_id"]].setdefault((row["rater"], row["repeat"]), blank)
            sheet.scores[row["criterion"]] = row["score"]
            sheet.reasons[row["criterion"]] = row["reason"]
        records = {each.story.id: each.record for each in transcripts}
        for name, record in records.items():
            record.ratings = [s for s in record.ratings if s.kind == "human"] + [
                *sheets[name].values()
            ]
            record.judged = result.signature
        for failure, told in zip(result.failures, result.to_dict()["failures"], strict=True):
            if rater := told.get("rater"):
                reason = failure.reason.removeprefix(f"{rater}: ")
                records[failure.id].ratings.append(
                    RatingSheet(rater=rater, kind="judge", failure=reason)
                )
            else:
                self.remarks.failures.append(failure)
        self.remarks.notes += result.notes
        players = {name for t in transcripts for name in (t.story.system, t.record.user_model)}
        if involved := [name for name in result.judges if name in players]:
            self.remarks.notes.append(
                f"Warning: {listed(involved)} also told the story or played the user, and a "
                "model tends to favour its own text. Use judges that took no part."
            )

    def _find_overrides(self, transcripts: Sequence[Transcript]) -> None:
        panel = open_panel(self.session, self.judges).judges
        asked = [(member, each) for each in transcripts for member in panel]
        answers = iter(
            self.session.map(
                lambda ask: ask_for_overrides(*ask),
                asked,
                stage="overrides",
                progress=self.progress,
            )
        )
        void = 0
        for transcript in transcripts:
            given = {member.name: next(answers) for member in panel}
            claims: dict[str, list[OverrideClaim]] = {
                n: a for n, a in given.items() if isinstance(a, list)
            }
            self.remarks.failures += [
                Failure(transcript.story.id, "overrides", f"{name}: {answer.reason}")
                for name, answer in given.items()
                if isinstance(answer, CallFailed | Stopped)
            ]
            transcript.record.overrides = None
            if claims and not any(isinstance(each, Pending | Stopped) for each in given.values()):
                transcript.record.overrides, dropped = agreed_overrides(transcript, claims)
                void += dropped
        if void:
            self.remarks.notes.append(
                f"Dropped {counted(void, 'claimed override')} whose quote the story does not hold."
            )
