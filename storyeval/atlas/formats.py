"""The version check that bibles, ignore files and saved checks share."""

from storyeval.core import InputError


def check_format(found: object, known: int, source: object) -> None:
    if str(found) != str(known):
        raise InputError(
            f"{source}: its format is {found!s:.20}, and this storyeval reads format {known}. "
            "Upgrade storyeval."
        )
