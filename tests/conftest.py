import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from storyeval.cli import execute

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora, which is not part of the repository."""
    folder = Path(os.environ.get("STORYEVAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public corpora are absent; point STORYEVAL_DATA at them")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, with one job unless it says otherwise."""

    def run(command, *arguments):
        capsys.readouterr()
        status = execute([command, "--jobs", "1", *map(str, arguments)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or a list of rows as JSON Lines, and return the path."""

    def write_file(name, contents):
        if isinstance(contents, list):
            contents = "".join(json.dumps(row) + "\n" for row in contents)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write_file


# Playwright runs an event loop while it is open, so it must close before other modules start one.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A Chromium page with no network. Any console error or request fails the test."""
    problems = []

    def on_request(request):
        if not request.url.startswith(("file:", "data:", "blob:", "about:")):
            problems.append(f"request for {request.url}")

    context = browser.new_context(offline=True)
    page = context.new_page()
    page.on("request", on_request)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    yield page
    context.close()
    assert problems == []
