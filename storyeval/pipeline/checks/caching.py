"""An offline reading as the cache holds it."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from importlib.metadata import version
from pathlib import Path

from storyeval.atlas import offline
from storyeval.atlas.canon import CanonFinding, Statement
from storyeval.atlas.facts import Evidence
from storyeval.atlas.findings import Finding
from storyeval.core import Story
from storyeval.core.signature import digest
from storyeval.pipeline.checks.records import CheckedStory, Document
from storyeval.runs.cache import Memo, code_version

_PLAIN_FIELDS = ("words", "scenes", "read_share", "is_english", "bible", "cast")


def offline_memo(
    folder: Path, canon: Sequence[Statement], *, keeps_bible: bool
) -> Memo[CheckedStory]:
    code = f"{offline.SIGNATURE} {code_version('atlas', 'pipeline/checks')} {version('spacy')}"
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
