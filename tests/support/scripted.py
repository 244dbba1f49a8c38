"""A model for tests, to pass wherever a model is named."""

import json
import threading


class Scripted:
    """Replies by a function of the prompt's text, or with each of a list in turn.

    A dict or list is sent as JSON, and an exception is raised. `prompts` keeps what was asked.
    """

    def __init__(self, script, name="scripted"):
        self.__name__ = name
        self.prompts = []
        self.settings = []
        self._script = script if callable(script) else _in_turn(script)
        self._lock = threading.Lock()

    def __call__(self, messages, temperature, max_tokens):
        prompt = text_of(messages)
        with self._lock:
            self.prompts.append(prompt)
            self.settings.append({"temperature": temperature, "max_tokens": max_tokens})
        return as_text(self._script(prompt))


def _in_turn(replies):
    remaining = iter(replies)
    return lambda prompt: next(remaining)


def text_of(messages):
    return "\n\n".join(message["content"] for message in messages)


def as_text(reply):
    if isinstance(reply, BaseException):
        raise reply
    return reply if isinstance(reply, str) else json.dumps(reply)


def completion(text, prompt="", finish_reason="stop", **choice):
    """The body of a chat completion, with believable token counts."""
    message = {"role": "assistant", "content": text}
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason, **choice}],
        "usage": {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text or "") // 4},
    }


def batch_requests(folder):
    files = sorted(folder.glob("requests*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def body_of(request):
    """In OpenAI's form or in Anthropic's."""
    return request.get("body") or request["params"]


def output_line(request, text):
    body = completion(text, text_of(body_of(request)["messages"]))
    response = {"status_code": 200, "body": body}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def answer_batch(folder, script):
    """Answer a batch folder's requests in a new output file, in reverse. Returns how many."""
    requests = batch_requests(folder)[::-1]
    lines = [output_line(r, as_text(script(text_of(body_of(r)["messages"])))) for r in requests]
    output = folder / f"output-{len(list(folder.glob('output-*')))}.jsonl"
    output.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return len(lines)
