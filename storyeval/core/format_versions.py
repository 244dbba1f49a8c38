"""The version check of every file that users store."""

from storyeval.core.errors import InputError

RUN_FORMAT = "storyeval-run"


def check_format(found: object, newest: int, source: object) -> None:
    """Refuse a version that this release does not know. Every earlier one must still open."""
    if str(found) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{source}: it has format version {found!s:.20}, and this storyeval reads up to "
            f"{newest}. Upgrade storyeval."
        )
