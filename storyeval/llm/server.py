"""Any OpenAI-compatible server, through the official SDK."""

import json
import logging
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import urlsplit

from storyeval.core import InputError
from storyeval.llm.complaints import Complaint
from storyeval.llm.completions import error_in, read_completion, request_body
from storyeval.llm.exchange import Reply, Request, TryAgain
from storyeval.llm.outcomes import Stopped
from storyeval.llm.providers import PROVIDERS
from storyeval.llm.spec import ModelSpec

if TYPE_CHECKING:
    from openai import OpenAI

log = logging.getLogger(__name__)

_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_NO_KEY = "none"
_SHORTEST_REAL_KEY = 20


def address_of(spec: ModelSpec) -> str:
    from_environment = os.environ.get("OPENAI_BASE_URL") if spec.provider == "openai" else None
    address = spec.base_url or from_environment or PROVIDERS[spec.provider].base_url
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return address.rstrip("/")
    raise InputError("The base URL is not an address. Write it like http://localhost:8000/v1.")


class Server:
    def __init__(self, spec: ModelSpec, timeout: float) -> None:
        self.address = address_of(spec)
        self._spec = spec
        self._provider = PROVIDERS[spec.provider]
        self._is_preset = self.address == self._provider.base_url.rstrip("/")
        self._host = urlsplit(self.address).netloc.rpartition("@")[2]
        self._variables = (
            (spec.key_variable,) if spec.key_variable else self._provider.key_variables
        )
        self._key = next(filter(None, (os.environ.get(v, "").strip() for v in self._variables)), "")
        self._timeout = timeout
        self._first_limit = self._provider.limit_name if self._is_preset else "max_tokens"
        self._limit_name = self._first_limit
        self._dropped: frozenset[str] = frozenset()
        self._has_answered = False
        self._lock = threading.Lock()
        self._client: OpenAI | None = None

    def send(self, request: Request) -> Reply:
        dropped = self._dropped
        omit = {*self._spec.omit, *dropped}
        body = request_body(request, self._spec.served_name, self._provider, self._limit_name, omit)
        status, text, headers = self._post(body)
        # Replies are stored. A dummy key may be an ordinary word, which a story must keep.
        text = self._masked(text) if len(self._key) >= _SHORTEST_REAL_KEY else text
        try:
            document = json.loads(text)
        except ValueError:
            document = text
        if status != 200 or error_in(document):
            complaint = Complaint.read(status, error_in(document) if status == 200 else document)
            self._raise(replace(complaint, message=self._masked(complaint.message)), body, headers)
        self._has_answered = True
        changes = [f"no {name}" for name in sorted(dropped)]
        return replace(read_completion(document, request), changes=changes)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _post(self, body: dict[str, Any]) -> tuple[int, str, Mapping[str, str]]:
        import openai

        extras = {key: value for key, value in body.items() if key not in ("model", "messages")}
        try:
            response = self._connect().chat.completions.with_raw_response.create(
                model=body["model"], messages=body["messages"], extra_body=extras
            )
        except openai.APIStatusError as error:
            return error.status_code, error.response.text, error.response.headers
        except openai.APITimeoutError:
            raise TryAgain(
                f"{self._host} gave no reply within --timeout {self._timeout:g}"
            ) from None
        except openai.APIConnectionError:
            raise TryAgain(f"no connection to {self._host}; is the server running?") from None
        return 200, response.text, response.headers

    def _connect(self) -> "OpenAI":
        from openai import OpenAI

        with self._lock:
            if self._client is None:
                wants_key = self._spec.key_variable or (
                    self._provider.needs_key and self._is_preset
                )
                if wants_key and not self._key:
                    raise InputError(
                        f"{self._spec.full_name} needs a key. Set {self._variables[0]}, "
                        "or write batch files with --batch DIR."
                    )
                if not (self._key.isascii() and self._key.isprintable()):
                    raise InputError(f"{self._variables[0]} holds odd characters. Set it again.")
                # The SDK's own retries would multiply ours, and escape the budget.
                self._client = OpenAI(
                    base_url=self.address,
                    api_key=self._key or _NO_KEY,
                    timeout=self._timeout,
                    max_retries=0,
                )
            return self._client

    def _masked(self, text: str) -> str:
        # Dummy keys such as "x" are no secret, and masking them would garble the message.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _raise(
        self, complaint: Complaint, body: dict[str, Any], headers: Mapping[str, str]
    ) -> NoReturn:
        name = self._spec.full_name
        if complaint.is_out_of_credit:
            raise Stopped(f"{name} is out of credit ({complaint}). Add some, and run this again.")
        if complaint.is_transient:
            raise TryAgain(str(complaint), retry_after(headers), rate_limit=complaint.status == 429)
        if complaint.status in (401, 404) and not self._has_answered:
            check = self._variables[0] if complaint.status == 401 else "the name and the base URL"
            raise InputError(f"{name} at {self._host}: {complaint}. Check {check}.")
        if not complaint.is_too_long and self._adapt(complaint, body):
            raise TryAgain(str(complaint), adapted=True)
        raise complaint.failure(self._provider.more_context)

    def _adapt(self, complaint: Complaint, body: dict[str, Any]) -> bool:
        """Rename or drop a parameter that the server refused, for this call and all later ones."""
        fixed = ("model", "messages", "top_logprobs", *_OTHER_LIMIT)
        refused = [name for name in body if name not in fixed and complaint.names(name)]
        is_forbidden = complaint.status == 403 and complaint.failure("").kind != "refused"
        if "logprobs" in body and (is_forbidden or complaint.names("top_logprobs")):
            refused = ["logprobs"]
        with self._lock:
            if refused:
                if refused[0] not in self._dropped:
                    log.info(
                        "%s refuses %s; going on without it.", self._spec.full_name, refused[0]
                    )
                self._dropped |= {refused[0]}
                return True
            if self._first_limit in body and complaint.names(self._first_limit):
                # A limit that is merely too large is wrong under either name, and a server that
                # ignores the other name would then have no limit at all.
                if complaint.is_about_size:
                    return False
                self._limit_name = _OTHER_LIMIT[self._first_limit]
                return True
        return False


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The pause that a server asks for, given in milliseconds, in seconds or as a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
