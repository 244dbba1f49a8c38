"""The three ways in which a call ends without an answer."""

from collections.abc import Iterable

from storyeval.core import Failure
from storyeval.core.formatting import clipped

_REPLY_SHOWN = 200


class Unanswered(BaseException):
    """Like KeyboardInterrupt, this passes through `except Exception`.

    A method that falls back on a default when a call fails must not also do so when the reply is
    merely yet to come, so of its three kinds only CallFailed is an Exception.
    """

    @property
    def reason(self) -> str:
        return str(self)


class Pending(Unanswered):
    """The request is in a batch file, or was only counted by a dry run. Not a failure."""


class Stopped(Unanswered):
    """The budget or the account's quota ran out before this call."""


class CallFailed(Unanswered, Exception):  # noqa: N818
    """The model was asked and gave nothing usable. The next run asks again.

    `kind` is `server`, `refused`, `cut_off`, `invalid` or `too_long`. `reply` is the raw text.
    """

    def __init__(self, reason: str, kind: str = "server", reply: str | None = None) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reply = reply


class TooLong(CallFailed):
    """The prompt does not fit the model, or the server read only a part of it."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, "too_long")


def excerpt(text: str) -> str:
    """Enough of a reply or of a server's message to recognise it, on one line."""
    return clipped(text, _REPLY_SHOWN)


def failures_of(ids: Iterable[str], outcomes: Iterable[object], stage: str) -> list[Failure]:
    """A Failure for each outcome of `Session.map` that failed or was stopped."""
    return [
        Failure(name, stage, outcome.reason)
        for name, outcome in zip(ids, outcomes, strict=True)
        if isinstance(outcome, CallFailed | Stopped)
    ]
