"""Room for a model's thinking, which servers count against the limit on its reply."""

import re
from dataclasses import replace

from storyeval.llm.messages import Reply, Request
from storyeval.llm.spec import ModelSpec
from storyeval.llm.tokens import estimate_tokens

THINKING_TOKENS = 12_000

_THINKS_BY_DEFAULT = re.compile(
    r"(?:^|[/:])(?:o\d|gpt-[5-9]|claude-[a-z]+-[5-9]|gemini-(?:2\.5|[3-9]))"
)


class ThinkingRoom:
    """Given to models that are known to think, and to others once thinking has cut a reply off."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._is_needed = _THINKS_BY_DEFAULT.search(spec.served_name) is not None

    def observe(self, reply: Reply) -> None:
        self._is_needed |= reply.thought and not reply.finished

    def add_to(self, request: Request) -> Request:
        """A limit that the user has set includes the thinking, and stands."""
        if not self._is_needed or self._spec.max_tokens:
            return request
        room = THINKING_TOKENS
        if context := self._spec.context_tokens:
            room = max(0, min(room, context - request.input_tokens - request.max_tokens))
        return replace(request, thinking_tokens=room)


def within_limit(reply: Reply, request: Request) -> Reply:
    """Cut off a text that ran on into the room for thinking, as the limit would have."""
    tokens = min(estimate_tokens(reply.text), reply.output_tokens)
    if not request.thinking_tokens or tokens <= request.max_tokens:
        return reply
    kept = reply.text[: len(reply.text) * request.max_tokens // tokens]
    return replace(reply, text=kept.rsplit(maxsplit=1)[0] if kept else kept, finished=False)
