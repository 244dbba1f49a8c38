"""MAGNET's editor: criticisms that each quote the story, counted per 10,000 words."""

from collections.abc import Sequence
from dataclasses import dataclass

from storyeval.core.formatting import bare_name
from storyeval.judges.questions import MAX_CRITICISMS, Question
from storyeval.judges.rows import CriticismRow, JudgeRows, add_coverage, find_quote, rating_row
from storyeval.judges.tasks import JudgeTask
from storyeval.judges.verdicts import final_statement
from storyeval.llm import Reply

_RATE_WORDS = 10_000


@dataclass(frozen=True, slots=True)
class EditorReply:
    criticisms: list[CriticismRow]
    dropped: list[str | None]
    """The category of each criticism that did not count, or None if that was unknown."""


@dataclass(frozen=True, slots=True)
class EditorTask(JudgeTask):
    def read(self, question: Question, reply: Reply) -> EditorReply:
        final = final_statement(reply.text, question)
        given = final.get("criticisms") if isinstance(final, dict) else final
        if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
            raise ValueError('it does not end with a JSON object that lists "criticisms"')
        (passage,) = question.passages
        story = passage.story
        categories = {bare_name(criterion.name): criterion.name for criterion in question.criteria}
        kept: dict[tuple[str, int, int], CriticismRow] = {}
        dropped = []
        given = given[:MAX_CRITICISMS]
        for each in given:
            category = categories.get(bare_name(str(each.get("category"))))
            evidence = find_quote(passage, str(each.get("quote") or each.get("evidence") or ""))
            if category is None or evidence is None:
                dropped.append(category)
                continue
            row: CriticismRow = {
                "story_id": story.id,
                "system": story.system,
                "level": passage.level,
                "category": category,
                "comment": str(each.get("comment") or ""),
                "start": evidence["start"],
                "end": evidence["end"],
                "line": evidence["line"],
                "quote": evidence["quote"],
            }
            kept.setdefault((category, evidence["start"], evidence["end"]), row)
        # Otherwise an editor that invents its quotes would find every story flawless.
        if len(dropped) > len(given) / 2:
            raise ValueError(
                f"{len(dropped)} of its {len(given)} criticisms have an unknown category, or a "
                "quote that is not in the text"
            )
        return EditorReply(list(kept.values()), dropped)

    def rows(self, answers: Sequence[EditorReply]) -> JudgeRows:
        (subject,) = self.subjects
        criticisms = [row for reply in answers for row in reply.criticisms]
        dropped = [category for reply in answers for category in reply.dropped]
        ratings = []
        for name in self.criteria:
            asked = [q for q in self.questions if any(c.name == name for c in q.criteria)]
            passages = [question.passages[0] for question in asked]
            comments = [row["comment"] for row in criticisms if row["category"] == name]
            rate = len(comments) * _RATE_WORDS / max(sum(each.words for each in passages), 1)
            # Negated, since every table of ratings is read as "higher is better".
            row = rating_row(subject, name, round(0 - rate, 6))
            row["level"] = passages[0].level
            row["criticisms"] = len(comments)
            row["per_10k_words"] = round(rate, 6)
            row["quotes_not_found"] = dropped.count(name)
            row["reason"] = " ".join(comments)
            add_coverage(row, passages)
            ratings.append(row)
        return JudgeRows(ratings, criticisms=criticisms)
