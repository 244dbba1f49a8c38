"""An OpenAI-compatible server on loopback that misbehaves as real ones do."""

import json
import random
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.scripted import as_text, completion, text_of


@dataclass
class Response:
    """A `body` of None drops the connection."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)
    trickle: float = 0.0
    """Seconds between the bytes of the body."""


def error(status, message, headers=None, **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers or {})


FAULTS = {
    "rate limit": error(429, "Slow down", {"Retry-After": "0"}),
    "overloaded": Response(503, [{"error": {"code": 503, "message": "Busy", "status": "X"}}]),
    "gateway page": Response(502, "<html>Bad gateway</html>"),
    "dropped": Response(200, None),
    "half a body": Response(200, '{"choices": [{"mess'),
    "error in a 200": error(200, "Provider returned error", code=502),
    "no choices": Response(200, {"choices": []}),
    "null message": Response(200, {"choices": [{"message": None}]}),
    "filtered": Response(200, completion("", finish_reason="content_filter")),
    "moderated": error(403, "Input was flagged by moderation", code=403),
    "all thinking": Response(200, completion(None, finish_reason="length")),
    "cut off": Response(200, completion('[[A]] {"score": 1}', finish_reason="length")),
    "unclosed thinking": Response(200, completion('<think>[[A]] {"score": 1}')),
    "no verdict": Response(200, completion("Both are lovely.")),
    "empty object": Response(200, completion("{}")),
    "blocked": Response(200, completion("Content Blocked")),
    "overflow": error(500, "the request exceeds it", type="exceed_context_size_error"),
}


def faulty(script, share, seed=0):
    """The script, with that share of its calls ending in one of FAULTS."""
    chance = random.Random(seed)
    return lambda prompt: (
        chance.choice(list(FAULTS.values())) if chance.random() < share else script(prompt)
    )


class Loopback(ThreadingHTTPServer):
    """Use in a `with`. `script(prompt)` gives a reply's text, JSON for it, or a whole Response.

    `screen(body)` sees each request first, and may give a Response instead. `pages` holds the
    JSON that a GET of each path returns.
    """

    request_queue_size = 256

    def __init__(self, script, *, latency=0.0, screen=lambda body: None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency, self.screen = script, latency, screen
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.headers, self.paths = [], [], []
        self.pages = {}
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that time out or are killed leave broken pipes."""

    def respond(self, body, headers):
        with self.lock:
            self.bodies.append(body)
            self.headers.append(headers)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            time.sleep(self.latency)
            prompt = text_of(body["messages"])
            reply = self.screen(body) or self.script(prompt)
            if isinstance(reply, Response):
                return reply
            return Response(200, completion(as_text(reply), prompt))
        finally:
            with self.lock:
                self.in_flight -= 1


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        self._send(self.server.respond(body, self.headers))

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(
            page if isinstance(page, Response) else Response(200 if page else 404, page or {})
        )

    def _send(self, response):
        if response.body is None:
            self.close_connection = True
            return
        payload = as_text(response.body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(payload)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in map(bytes, zip(payload)) if response.trickle else [payload]:
            self.wfile.write(piece)
            time.sleep(response.trickle)

    def log_message(self, *arguments):
        pass
