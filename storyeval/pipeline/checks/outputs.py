"""The files that a check is asked for: refused before the slow work, and written after it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from storyeval.atlas.bible import check_bible_path
from storyeval.core import InputError
from storyeval.core.files import refuse_overwrite
from storyeval.pipeline.checks.result import CheckResult, check_one_story, check_page_path

_OUR_MARKS = (b"<!-- storyeval bible", b'{\n "format": 1,\n "story"')

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    page: Path | None
    bible: Path | None

    def check(self, stories: int, method: str | None, inputs: Sequence[str | Path]) -> None:
        if self.page:
            check_page_path(self.page)
            refuse_overwrite(self.page, inputs)
        if self.bible:
            check_bible_path(self.bible)
            check_one_story(stories)
            refuse_overwrite(self.bible, inputs)
            if method == "direct":
                raise InputError(
                    "--method direct gathers no facts for a bible. Use --method atlas."
                )
            if self.bible.is_file() and not self.bible.read_bytes().startswith(_OUR_MARKS):
                raise InputError(
                    f"{self.bible} exists, and is not a bible that storyeval wrote. "
                    "Choose another name, or use --bible to hold the story to it."
                )

    def write(self, result: CheckResult) -> None:
        """Nothing is written while replies are awaited, so that an earlier page is not lost."""
        if result.dry_run or result.pending:
            return
        if self.page:
            result.write_page(self.page)
            log.info("Wrote %s.", self.page)
        if self.bible and result.stories[0].bible:
            result.write_bible(self.bible)
            log.info("Wrote %s.", self.bible)
        elif self.bible:
            log.warning("No facts were read from the story, so %s was not written.", self.bible)
