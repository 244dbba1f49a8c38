"""Anthropic's Message Batches, whose lines are translated from and to chat completions."""

from typing import Any

from storyeval.llm.errors import ApiError

UNKNOWN_PARAMETERS = (
    *("logprobs", "seed", "frequency_penalty", "presence_penalty"),
    *("logit_bias", "reasoning_effort", "response_format", "user"),
)
"""Anthropic's OpenAI-compatible endpoint ignores these, but its batches refuse them."""


def message_params(body: dict[str, Any]) -> dict[str, Any]:
    params = body | {"messages": [each for each in body["messages"] if each["role"] != "system"]}
    if system := [each["content"] for each in body["messages"] if each["role"] == "system"]:
        params["system"] = "\n".join(system)
    if stop := params.pop("stop", None):
        params["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    if "temperature" in params:
        params["temperature"] = min(params["temperature"], 1)
    return params


def read_result(result: dict[str, Any]) -> dict[str, Any] | ApiError:
    """The body of a chat completion, or why there is none."""
    message = result.get("message")
    if result.get("type") == "errored":
        return ApiError.read(400, result.get("error"))
    if result.get("type") != "succeeded" or not isinstance(message, dict):
        return ApiError.read(200, f"its result is {result.get('type')}, with no message")
    given = message["usage"] if isinstance(message.get("usage"), dict) else {}
    counts = {name: count for name, count in given.items() if isinstance(count, int)}
    read, written = (counts.get(f"cache_{kind}_input_tokens", 0) for kind in ("read", "creation"))
    usage = {
        # Its input_tokens leaves out what was read from or written to its cache.
        "prompt_tokens": counts.get("input_tokens", 0) + read + written,
        "completion_tokens": counts.get("output_tokens"),
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
    }
    choice = {"message": message, "finish_reason": message.get("stop_reason")}
    return {"model": message.get("model"), "choices": [choice], "usage": usage}
