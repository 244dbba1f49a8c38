"""A user's own model, given as one function."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from storyeval.core import InputError
from storyeval.llm.backends.credentials import without_provider_keys
from storyeval.llm.errors import CallFailed, excerpt
from storyeval.llm.messages import Reply, Request, encodable
from storyeval.llm.replies import without_thinking
from storyeval.llm.tokens import estimate_tokens


class Function:
    """Calls `function(messages)`, with `temperature`, `max_tokens` and `seed` if it names them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._wanted = set(inspect.signature(function).parameters)

    def send(self, request: Request) -> Reply:
        offered = {
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "seed": request.seed,
        }
        settings = {name: value for name, value in offered.items() if name in self._wanted}
        try:
            text = self._function([dict(message) for message in request.messages], **settings)
            if inspect.iscoroutine(text):
                # This thread may have a running loop, as a notebook's does.
                with ThreadPoolExecutor(1) as thread:
                    text = thread.submit(asyncio.run, text).result()
        except (CallFailed, InputError):
            raise
        except Exception as error:
            message = excerpt(without_provider_keys(encodable(str(error))))
            raise CallFailed(f"{type(error).__name__}: {message}") from error
        if not isinstance(text, str):
            raise CallFailed(f"the function returned {type(text).__name__}, not text", "invalid")
        answer = without_thinking(encodable(text))
        return Reply(answer, request.input_tokens, estimate_tokens(text), estimated=True)

    def weights(self) -> None:
        """Only the name that the user gives it can tell one function from another."""

    def close(self) -> None:
        """There is nothing to release."""
