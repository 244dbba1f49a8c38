"""Score story corpora, find continuity errors, judge and rank story generators.

Every name exported here is a promise. Each loads on first use, so importing is quick.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from storyeval.core import Failure, InputError, Story
from storyeval.core.version import __version__

if TYPE_CHECKING:
    from storyeval.corpus import Corpus, load

_HOMES = {
    "Corpus": "corpus",
    "load": "corpus",
}

__all__ = [
    "Corpus",
    "Failure",
    "InputError",
    "Story",
    "__version__",
    "load",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
