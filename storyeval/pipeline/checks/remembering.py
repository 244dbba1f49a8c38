"""An offline reading as the cache holds it."""

from importlib.metadata import version
from pathlib import Path

from storyeval.atlas import offline
from storyeval.atlas.facts import Evidence
from storyeval.atlas.findings import Finding
from storyeval.core import Story
from storyeval.pipeline.checks.records import CheckedStory, Document
from storyeval.runs.cache import Memo, code_version

_PLAIN_FIELDS = ("words", "scenes", "read_share", "is_english", "bible", "people")


def offline_memo(folder: Path, *, keeps_bible: bool) -> Memo[CheckedStory]:
    signature = f"{offline.SIGNATURE} {code_version('atlas')} {version('spacy')} {keeps_bible}"
    # A bible names its story and file.
    return Memo(folder, signature, ("id", "path") if keeps_bible else (), _encode, _decode)


def _encode(checked: CheckedStory) -> Document:
    findings = [finding.to_dict() for finding in checked.findings or ()]
    return {name: getattr(checked, name) for name in _PLAIN_FIELDS} | {"findings": findings}


def _decode(story: Story, kept: Document) -> CheckedStory:
    findings = tuple(
        Finding(**each | {"evidence": tuple(Evidence(**passage) for passage in each["evidence"])})
        for each in kept["findings"]
    )
    return CheckedStory(story, findings=findings, **{name: kept[name] for name in _PLAIN_FIELDS})
