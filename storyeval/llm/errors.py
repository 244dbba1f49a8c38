"""The ways in which a call ends without an answer, and the meaning of a server's error."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from storyeval.core import Failure
from storyeval.core.formatting import truncate
from storyeval.llm.messages import Reply, encodable

_EXCERPT_CHARACTERS = 200

_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|exceed_context|maximum context|max(?:imum)?[_ ]model[_ ]len"
    r"|(?:prompt|input) is too long|input token count.*exceeds|request too large",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit[ _]balance|billing_(?:hard_limit|not_active)"
    r"|(?:spend|usage)_limit_(?:exceeded|reached)|reached your specified .*usage limits",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"valid api.key|api.key (?:not valid|expired)", re.IGNORECASE)
_MODERATED = re.compile(r"moderat|content[_ ](?:filter|policy|management)|flagged", re.IGNORECASE)
_TOO_LARGE = re.compile(r"too large|at most|less than|maximum|exceed", re.IGNORECASE)
_SCHEMA = re.compile(r"response_format|schema|grammar|guided|structured output", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_BUSY_STATUSES = (429, 503, 529)
_GATEWAY_STATUSES = (502, 504)
_TRANSIENT_STATUSES = (200, 408, 409, 425, 429)


class NoReply(BaseException):
    """Like KeyboardInterrupt, this passes through `except Exception`.

    A method that falls back on a default when a call fails must not also do so when the reply is
    merely yet to come, so of its three kinds only CallFailed is an Exception.
    """

    @property
    def reason(self) -> str:
        return str(self)


class Pending(NoReply):
    """The request is in a batch file, or was only counted by a dry run. Not a failure."""


class Stopped(NoReply):
    """The budget or the account's quota ran out before this call."""


class CallFailed(NoReply, Exception):  # noqa: N818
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


class BilledFailure(CallFailed):
    """A refusal, which holds no answer but is paid for all the same."""

    def __init__(self, reason: str, spent: Reply) -> None:
        super().__init__(f"refused: {reason}", "refused", spent.text)
        self.spent = spent


@dataclass(eq=False)
class RetryableError(Exception):
    """An attempt failed for a reason that may be temporary."""

    reason: str
    wait: float | None = None
    """The pause that the server asked for."""
    is_outage: bool = False
    """The server is busy or out of reach, so the fault cannot lie with this request."""
    is_busy: bool = False
    """The server says so itself, as it does at a rate limit or while it loads a model."""
    adapted: bool = False
    """A parameter was changed to suit the server, so there is nothing to wait for."""
    may_be_billed: bool = False
    """The model may have done the work, though no reply says what it cost."""

    def __str__(self) -> str:
        return self.reason


class NeverReachedError(RetryableError):
    """There has been no connection in this run, so the address is probably wrong."""


def excerpt(text: str) -> str:
    """Enough of a reply or of a server's message to recognise it, on one line."""
    return truncate(text, _EXCERPT_CHARACTERS)


def failures_of(ids: Iterable[str], outcomes: Iterable[object], stage: str) -> list[Failure]:
    """A Failure for each outcome of `Session.map` that failed or was stopped."""
    return [
        Failure(name, stage, outcome.reason)
        for name, outcome in zip(ids, outcomes, strict=True)
        if isinstance(outcome, CallFailed | Stopped)
    ]


@dataclass(frozen=True, slots=True)
class ApiError:
    """An error from a server or a batch file. Providers word and nest them differently."""

    status: int
    message: str
    labels: str = ""
    """The error's `type`, `code` and `param`, where it has them."""
    wait: float | None = None
    """The pause that the body asks for, as Gemini's does."""

    @classmethod
    def read(cls, status: int, body: Any) -> "ApiError":
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body.get("detail") or body
        if not isinstance(body, dict):
            return cls(status, encodable(str(body or "no explanation")))
        code = body.get("code")
        # OpenRouter reports a failure after HTTP 200, with the real status as the code.
        if status == 200 and isinstance(code, int):
            status = code
        labels = " ".join(str(body[key]) for key in ("type", "code", "param") if body.get(key))
        metadata = body.get("metadata")
        # OpenRouter's own message is "Provider returned error". The host's is inside.
        if isinstance(metadata, dict) and (raw := metadata.get("raw")):
            with suppress(TypeError, ValueError, RecursionError):
                raw = json.loads(raw)
            cause = cls.read(status, raw)
            message = encodable(f"{metadata.get('provider_name') or 'its host'}: {cause.message}")
            return replace(cause, message=message, labels=f"{labels} {cause.labels}")
        delay = _RETRY_DELAY.search(str(body.get("details")))
        message = encodable(str(body.get("message") or body))
        return cls(status, message, labels, float(delay[1]) if delay else None)

    def __str__(self) -> str:
        return f"HTTP {self.status}: {excerpt(self.message).rstrip('.')}"

    def mentions(self, parameter: str) -> bool:
        return self._matches(re.compile(rf"(?<![a-z_]){re.escape(parameter)}(?![a-z_])", re.I))

    @property
    def is_too_long(self) -> bool:
        if self.status == 429:
            # A rate limit is temporary, unless one request alone exceeds it.
            return "request too large" in self.message.lower()
        return self.status == 413 or self._matches(_TOO_LONG)

    @property
    def is_about_size(self) -> bool:
        return self._matches(_TOO_LARGE)

    @property
    def is_about_schema(self) -> bool:
        return self._matches(_SCHEMA)

    @property
    def is_unroutable(self) -> bool:
        """No host of OpenRouter's takes all the parameters. It does not say which is at fault."""
        return self.status == 404 and "handle the requested parameters" in self.message

    @property
    def is_about_key(self) -> bool:
        """Gemini answers a wrong key with a 400."""
        return self.status == 401 or (self.status == 400 and self._matches(_BAD_KEY))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or self._matches(_NO_CREDIT)

    @property
    def is_transient(self) -> bool:
        is_retryable = self.status in _TRANSIENT_STATUSES or self.status >= 500
        return is_retryable and not self.is_too_long and not self._matches(_MODERATED)

    @property
    def is_busy(self) -> bool:
        return self.status in _BUSY_STATUSES

    @property
    def is_outage(self) -> bool:
        return self.is_busy or self.status in _GATEWAY_STATUSES

    def failure(self, context_advice: str) -> CallFailed:
        if self.is_too_long:
            return TooLong(f"too long for the model ({self}). {context_advice}")
        if self._matches(_MODERATED):
            return CallFailed(f"refused ({self})", "refused")
        return CallFailed(str(self))

    def _matches(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(f"{self.labels} {self.message}") is not None
