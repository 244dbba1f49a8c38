"""The page and the bible that a check writes. Their paths are checked before the slow work."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from storyeval.continuity.bible.writer import check_bible_path
from storyeval.continuity.result import CheckResult, check_one_story, check_page_path
from storyeval.core import InputError, option
from storyeval.core.files import check_writable, refuse_overwrite
from storyeval.runs.outputs import Tally, destination

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckOutputs:
    page: Path | None
    bible: Path | None

    def check_paths(self, stories: int, method: str | None, inputs: Sequence[Path]) -> None:
        """`inputs` are the files that are read, and the folders whose files are."""
        if self.page:
            check_page_path(self.page)
            refuse_overwrite(self.page, inputs)
            check_writable(self.page)
        if not self.bible:
            return
        refuse_overwrite(self.bible, inputs)
        check_bible_path(self.bible)
        check_writable(self.bible)
        check_one_story(stories)
        if method == "direct":
            raise InputError(
                f"{option('method', 'direct')} gathers no facts for a bible. "
                f"Use {option('method', 'atlas')}."
            )
        folders = {each.resolve() for each in inputs}
        if self.bible.suffix.lower() == ".md" and folders & set(self.bible.resolve().parents):
            raise InputError(
                f"{self.bible} would be read as part of the story next time. "
                "Choose a place outside the story's folder."
            )

    def write(self, result: CheckResult) -> None:
        """Nothing is written while replies are awaited, so that an earlier page is not lost."""
        if result.dry_run or result.pending:
            return
        made = Tally.of(result, sum(story.is_complete for story in result.stories))
        if self.page:
            result.write_page(page := destination(self.page, made))
            log.info("Wrote %s.", page)
        if self.bible and result.stories[0].bible:
            result.write_bible(bible := destination(self.bible, made))
            log.info("Wrote %s.", bible)
        elif self.bible:
            log.warning("No facts were read from the story, so %s was not written.", self.bible)
