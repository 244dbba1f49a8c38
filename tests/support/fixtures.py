"""Fixtures for every test that calls a model."""

import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest

from storyeval.llm import retries
from storyeval.llm.providers import PROVIDERS
from storyeval.llm.spec import SMALL_MODEL

_SECONDS_TO_START = 300


@pytest.fixture(autouse=True)
def isolated_calls(monkeypatch, tmp_path_factory):
    """No test sees the developer's keys or cached replies, or waits long to retry."""
    keys = [name for provider in PROVIDERS.values() for name in provider.key_variables]
    for name in [*keys, "OPENAI_BASE_URL"]:
        monkeypatch.delenv(name, raising=False)
    made = []

    def cache_folder():
        made[:] = made or [tmp_path_factory.mktemp("replies")]
        return made[0]

    monkeypatch.setattr("storyeval.llm.session.cache_folder", cache_folder)
    monkeypatch.setattr("storyeval.cli.options.cache_folder", cache_folder)
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(retries, "OUTAGE_SECONDS", 0)


@dataclass
class RealServer:
    model: str
    url: str


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    """`transformers serve` on loopback, with the smallest chat model."""
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALL_MODEL]
    with serving(command, free_port(), tmp_path_factory.mktemp("serve")) as url:
        yield RealServer(f"openai:{SMALL_MODEL}", url)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, folder):
    """Run a server on loopback, and give its base URL once it is ready."""
    log = folder / "log.txt"
    with log.open("wb") as output:
        command = [*command, "--host", "127.0.0.1", "--port", str(port)]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not _is_ready(port):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def _is_ready(port):
    """llama.cpp listens, and answers 503, while it loads the model."""
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status != 503
    return False
