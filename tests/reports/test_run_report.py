import pytest

import storyeval
from storyeval.pipeline.demo import DATA
from storyeval.reports.passages import Passage, in_context

HOSTILE = {
    "careful": "<script>alert(1)</script>",
    "hasty": "$x^$ =cmd() 故事",
    "looping": '"><img src=x>',
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rows = [
        story.to_dict() | {"system": HOSTILE[story.system], "id": f"</td>{story.id}"}
        for story in storyeval.load(DATA / "stories.jsonl")
    ]
    rows.append({"id": "<b>blank", "system": HOSTILE["hasty"], "prompt_id": "extra", "text": ""})
    out = tmp_path_factory.mktemp("run")
    options = {"score": {"metrics": ["words", "repeated_share", "overused_phrases"]}}
    result = storyeval.run(
        rows, out, judge="anthropic:claude", options=options, replay=DATA / "replies"
    )
    return result.report.as_uri()


def test_users_text_stays_text(page, report):
    page.goto(report)
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == 0
    for where in ("#quality svg", "#quality table", "#metrics svg"):
        assert all(name in page.locator(where).first.text_content() for name in HOSTILE.values())
    assert "<b>blank" in page.inner_text("#failures")


def test_a_finding_shows_its_two_passages(page, report):
    page.goto(report)
    earlier, later = page.locator(".finding").first.locator("mark").all_inner_texts()
    assert earlier != later
    assert any(
        earlier in s.text and later in s.text for s in storyeval.load(DATA / "stories.jsonl")
    )


def test_tables_sort_filter_and_page(page, report):
    page.goto(report)
    rows = page.locator("#story-rows tr:visible")
    assert rows.count() == 20
    page.click("#stories th:has-text('repeated share')")
    assert "looping/" in rows.first.inner_text()
    page.click("#stories .more")
    assert "blank" in rows.last.inner_text()
    page.fill("#stories input", "ferry")
    assert rows.count() == 3


def test_it_fits_a_phone(page, report):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_context_stops_at_a_blank_line():
    text = "Before.\n\nShe had blue eyes then.\n\nAfter."
    assert in_context(text, {"start": 17, "end": 26}) == Passage("She had ", "blue eyes", " then.")
