"""Comparing two stories, in both orders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from storyeval.judges.passages import Subject
from storyeval.judges.questions import Question, questions_about
from storyeval.judges.rows import Row, Rows, joined_reasons, vote_row
from storyeval.judges.rubric import Rubric
from storyeval.judges.tasks import JudgeTask
from storyeval.judges.verdicts import JudgeVerdict, read_lone_verdict, read_verdicts
from storyeval.llm import Reply


@dataclass(frozen=True, slots=True)
class Comparing(JudgeTask):
    """The first half of its questions show the stories in order, and the second half swapped."""

    @classmethod
    def of(cls, rubric: Rubric, pair: Sequence[Subject], part_words: int | None) -> "Comparing":
        orders = (pair, pair[::-1])
        asked = [each for order in orders for each in questions_about(rubric, order, part_words)]
        return cls(tuple(pair), tuple(asked))

    def read(self, question: Question, reply: Reply) -> dict[str, JudgeVerdict]:
        return read_verdicts(reply.text, question)

    def salvage(self, replies: Sequence[str]) -> Rows:
        """Some judges answer only `[[A]]` or `[[B]]`, whatever is asked."""
        answers = list(map(read_lone_verdict, replies, self.questions))
        return self.rows(answers) if all(answers) else Rows()

    def rows(self, answers: Sequence[dict[str, JudgeVerdict]]) -> Rows:
        half = len(answers) // 2
        votes = []
        for name in dict.fromkeys(name for each in answers for name in each):
            for order, given in ((1, answers[:half]), (-1, answers[half:])):
                verdicts = [each[name] for each in given if name in each]
                lead = sum((each.answer == "A") - (each.answer == "B") for each in verdicts)
                winner = "left" if lead > 0 else "right" if lead < 0 else "tie"
                left, right = self.subjects[::order]
                reason = joined_reasons([each.reason for each in verdicts])
                details = {"reason": reason, "parts": len(verdicts)}
                votes.append(vote_row(left, right, name, winner) | details)
        return Rows(votes=votes)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one judge made of one pair on one criterion, across the orders shown."""

    vote: Row
    share: float
    """The part of the win that goes to the `left` of `vote`: 1, 0.5 or 0."""
    disagreed: bool


def outcomes_of(votes: Iterable[Row]) -> list[Outcome]:
    """A story wins only if it wins in both orders. Any disagreement is a tie."""
    pairs: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for vote in votes:
        pairs[vote["pair_id"], vote["rater"], vote["criterion"]].append(vote)
    outcomes = []
    for first, *others in pairs.values():
        share = {"left": 1.0, "tie": 0.5, "right": 0.0}
        shares = {share[first["winner"]], *(1 - share[other["winner"]] for other in others)}
        disagreed = len(shares) > 1
        outcomes.append(Outcome(first, 0.5 if disagreed else shares.pop(), disagreed))
    return outcomes
