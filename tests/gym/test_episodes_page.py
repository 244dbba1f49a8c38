import socket

import pytest

from storyeval.reports import gym
from tests.gym.scripts import REPLIES, judge, passage, storyteller, sweep, user

MARKUP = "<img src=x onerror=\"document.title='run'\">"
PROP = """
<style>@import url({url}/a.css); p {{ background: URL('{url}/b.png'); color: rgb(1, 2, 3) }}</style>
<meta http-equiv="refresh" content="0; url={url}/c"><link rel="preconnect" href="{url}">
<script>document.title = 'run'; parent.document.title = 'run'; fetch('{url}/d')</script>
<img src="{url}/e.png"><iframe src="{url}/f"></iframe>"></iframe>
<a id="link" href="{url}/g" target="_top">a link</a>
<svg width="40" height="40"><a href="{url}/h"><rect width="40" height="40"/></a></svg>
<form action="{url}/i"><button onclick="document.title = 'run'">send</button></form>
<details><summary>Unfold</summary><p>Meet me at dusk.</p></details>
"""


@pytest.fixture
def listener():
    """A port of our own, for artifacts to aim at."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            server.accept()


def open_report(page, folder, html):
    model = storyteller(
        MARKUP,
        plan=REPLIES["plan"] | {"artifact": MARKUP},
        artifact=f"```html\n{html}\n```",
        reply=passage(f"You board anyway. {MARKUP}", choices=[MARKUP]),
    )
    rater = judge(overrides=[{"resisted": MARKUP, "quote": "You board anyway."}])
    sweep([model], user_model=user(), judges=rater, personas=["shy-intern"], turns=1, out=folder)
    page.goto((folder / "report.html").as_uri())
    page.click("#overrides a")
    return page.frame_locator("iframe")


def test_an_artifact_works_but_reaches_nothing(page, tmp_path, listener):
    frame = open_report(page, tmp_path, PROP.format(url=listener))
    assert page.locator(".turn mark").inner_text() == "You board anyway."
    assert MARKUP in page.locator(".said").last.inner_text()
    for target in ("#link", "rect", "button", "summary"):
        frame.locator(target).click()
    note = frame.get_by_text("Meet me at dusk.")
    assert note.is_visible()
    assert note.evaluate("p => getComputedStyle(p).color") == "rgb(1, 2, 3)"
    assert note.evaluate("() => [location.href, origin, document.title]") == [
        *("about:srcdoc", "null", "")
    ]
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
    assert page.title() == "Interactive episodes · storyeval"
    assert len(page.frames) == 2


def test_the_frame_holds_even_if_cleaning_lets_everything_through(
    browser, tmp_path, listener, monkeypatch
):
    monkeypatch.setattr(gym, "framed", lambda html: html)
    # Hints to connect early are the one thing that cleaning alone can stop.
    prop = PROP.replace('<link rel="preconnect" href="{url}">', "").format(url=listener)
    with browser.new_context() as context:
        page = context.new_page()
        frame = open_report(page, tmp_path, prop.replace(f'<iframe src="{listener}/f">', ""))
        for target in ("#link", "button"):
            frame.locator(target).click()
        assert frame.locator("summary").evaluate("() => document.title") == ""
        assert page.title() == "Interactive episodes · storyeval"
