"""Reading a corpus with either tier. Every candidate is kept, however doubtful.

An offline reading as the cache holds it.
"""

import threading
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from storyeval.continuity import llm, offline
from storyeval.continuity import notes as wording
from storyeval.continuity.bible.build import bible_of
from storyeval.continuity.bible.canon import CanonFinding, Statement
from storyeval.continuity.bible.check import held_to
from storyeval.continuity.findings import Finding
from storyeval.continuity.graph.cast import cast_of
from storyeval.continuity.graph.facts import Evidence
from storyeval.continuity.result import CheckedStory, Document
from storyeval.core import Context, Failure, InputError, Progress, Signature, Story, silent
from storyeval.core.signature import digest
from storyeval.llm import Model, NoReply, Session, failures_of
from storyeval.runs.cache import Memo, code_version
from storyeval.runs.parallel import map_stories
from storyeval.text.language import looks_english
from storyeval.text.scenes import split_scenes
from storyeval.text.words import count_words

_PLAIN_FIELDS = ("words", "scenes", "read_share", "is_english", "bible", "cast")


def offline_memo(
    folder: Path, canon: Sequence[Statement], *, keeps_bible: bool
) -> Memo[CheckedStory]:
    code = f"{offline.SIGNATURE} {code_version('continuity')} {version('spacy')}"
    signature = f"{code} {keeps_bible} {digest(list(map(astuple, canon)))}"
    # A bible names its story and file.
    return Memo(folder, signature, ("id", "path") if keeps_bible else (), _encode, _decode)


def _encode(checked: CheckedStory) -> Document:
    findings = None if checked.findings is None else list(map(asdict, checked.findings))
    return {name: getattr(checked, name) for name in _PLAIN_FIELDS} | {"findings": findings}


def _decode(story: Story, kept: Document) -> CheckedStory:
    findings = None if kept["findings"] is None else tuple(map(_finding, kept["findings"]))
    return CheckedStory(story, findings=findings, **{name: kept[name] for name in _PLAIN_FIELDS})


def _finding(kept: Document) -> Finding:
    fields: Document = dict(
        kept, evidence=tuple(Evidence(**passage) for passage in kept["evidence"])
    )
    if canon := kept.get("canon"):
        fields["canon"] = Statement(**canon | {"aliases": tuple(canon["aliases"])})
        return CanonFinding(**fields)
    return Finding(**fields)


STAGE = "check"

# Below this, loading spaCy in each process takes longer than the work.
CHARACTERS_FOR_PROCESSES = 100_000


@dataclass
class Readings:
    stories: list[CheckedStory] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class OfflineTier:
    canon: Sequence[Statement]
    context: Context

    def signature(self) -> Signature:
        return offline.SIGNATURE

    def read(self, stories: Sequence[Story]) -> Readings:
        context, keeps_bible = self.context, len(stories) == 1
        cache = context.cache_folder
        is_long = sum(len(story.text) for story in stories) >= CHARACTERS_FOR_PROCESSES
        outcomes = map_stories(
            partial(_read_offline, canon=self.canon, keeps_bible=keeps_bible),
            stories,
            stage=STAGE,
            context=context if is_long else replace(context, jobs=1),
            memo=offline_memo(cache, self.canon, keeps_bible=keeps_bible) if cache else None,
        )
        readings = Readings()
        for story, outcome in zip(stories, outcomes, strict=True):
            if isinstance(outcome, Failure):
                readings.failures.append(outcome)
            readings.stories.append(_unread(story) if isinstance(outcome, Failure) else outcome)
        return readings


@dataclass(frozen=True)
class ModelTier:
    session: Session
    model: Model
    method: str
    part_words: int | None
    canon: Sequence[Statement]
    progress: Progress

    def signature(self) -> Signature:
        """Ask after reading: a server may have made the calls differ from what was asked."""
        return llm.signature(
            self.method,
            model=self.model.spec.full_name,
            rules=offline.SIGNATURE.version if self.method == "atlas" else None,
            part_words=self.part_words,
            context=self.model.spec.context_tokens,
            changes=",".join(self.model.changes) or None,
        )

    def read(self, stories: Sequence[Story]) -> Readings:
        readings = Readings()
        readable = [story for story in stories if not story.unreadable]
        proposals = _Proposals(self.canon)
        # Of a lone novel, the count of stories done would say nothing for an hour.
        by_call = len(readable) == 1 and self.session.calls_models
        of_calls, of_stories = (self.progress, silent) if by_call else (silent, self.progress)
        examiner = llm.Examiner(self.session, self.model, self.canon, self.part_words, of_calls)

        def work(story: Story) -> llm.Examination:
            if self.method == "direct":
                return llm.judge_directly(story, self.model)
            return examiner.examine(story, proposals.of)

        outcomes = iter(
            self.session.map(work, readable, stage=self.model.name, progress=of_stories)
        )
        readings.notes += sorted(proposals.notes)
        for story in stories:
            checked = _unread(story)
            if reason := story.unreadable:
                readings.failures.append(Failure(story.id, STAGE, reason))
            elif isinstance(outcome := next(outcomes), NoReply):
                readings.failures += failures_of([story.id], [outcome], STAGE)
            else:
                checked = _examined(checked, outcome, keeps_bible=len(stories) == 1)
                readings.failures += (
                    Failure(story.id, STAGE, why) for why in wording.gaps(outcome)
                )
            readings.stories.append(checked)
        return readings


class _Proposals:
    """The offline tier's candidates, worked out only when a story comes to be verified.

    So a refused key shows at once, and a batch's early rounds parse nothing.
    """

    def __init__(self, canon: Sequence[Statement]) -> None:
        self.notes: list[str] = []
        self._canon = canon
        self._is_available = True
        self._one_at_a_time = threading.Lock()

    def of(self, story: Story) -> Sequence[Finding]:
        work = partial(_read_offline, canon=self._canon, keeps_bible=False)
        with self._one_at_a_time:
            if not self._is_available:
                return ()
            try:
                [outcome] = map_stories(work, [story], stage=STAGE)
            except InputError as error:
                self._is_available = False
                self.notes.append(f"The offline rules proposed nothing: {error}")
                return ()
            if isinstance(outcome, Failure):
                self.notes.append(f"The offline rules failed on {story.id}: {outcome.reason}")
                return ()
            return outcome.findings or ()


def _unread(story: Story) -> CheckedStory:
    prose = story.prose
    scenes = len(split_scenes(story))
    return CheckedStory(story, count_words(prose), scenes, is_english=looks_english(prose))


def _read_offline(story: Story, canon: Sequence[Statement], keeps_bible: bool) -> CheckedStory:
    if not looks_english(story.prose):
        return _unread(story)
    analysis = offline.analyse(story)
    return CheckedStory(
        story,
        count_words(story.prose),
        len(analysis.world.scenes),
        read_share=1.0,
        findings=held_to(canon, analysis) if canon else analysis.findings,
        cast=cast_of(analysis.world),
        bible=bible_of(analysis.world) if keeps_bible else None,
    )


def _examined(blank: CheckedStory, outcome: llm.Examination, *, keeps_bible: bool) -> CheckedStory:
    has_facts = keeps_bible and bool(outcome.world.facts)
    return replace(
        blank,
        read_share=outcome.read_share,
        cast=cast_of(outcome.world),
        findings=outcome.findings if outcome.read_share else None,
        unverified=outcome.unverified,
        unread=outcome.unread,
        audit=outcome.audit,
        bible=bible_of(outcome.world) if has_facts else None,
    )
