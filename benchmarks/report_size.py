"""The size of a run's report, and how long it takes to draw, open, sort and read.

Give it a run folder. One that does not exist is first made, from 10,000 stories of about 500 words
that are drawn word by word from the long-form corpus.
"""

import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

from playwright.sync_api import sync_playwright
from support import longform

import storyeval
from storyeval.pipeline.report import report


def stories() -> list[dict[str, str]]:
    """No two share a passage, so the page packs no better than one of real stories."""
    rng, following = random.Random(0), defaultdict(list)
    for story in list(longform())[:60]:
        for word, after in pairwise(story.text.split()):
            following[word].append(after)
    rows = []
    for prompt, system in product(range(1000), range(10)):
        words = ["The"]
        for _ in range(rng.randint(400, 600)):
            words.append(rng.choice(following.get(words[-1], ["The"])))
        text = " ".join(words).replace('." ', '."\n\n') + "."
        rows.append({"system": f"system-{system}", "prompt_id": f"p{prompt}", "text": text})
    return rows


def main(run: str) -> None:
    if not Path(run).exists():
        storyeval.run(stories(), run, skip=["check", "report"])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path, start = Path(folder, "report.html"), time.process_time()
        report(run, path)
        print(f"{path.stat().st_size / 1e6:.1f} MB in {time.process_time() - start:.1f} CPU s")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        browser = page.context.new_cdp_session(page)
        browser.send("Performance.enable")

        def spent() -> float:
            metrics = browser.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

        steps = {
            "open": (lambda: page.goto(path.as_uri()), "#story-rows tr"),
            "sort": (lambda: page.click("#stories th:has-text('words')"), "#stories [aria-sort]"),
            "filter": (lambda: page.fill("#story-search", "7"), "#story-rows tr"),
            "read a story": (lambda: page.click("#story-rows a"), "#reader h1"),
        }
        for name, (act, sign) in steps.items():
            start, before = time.perf_counter(), spent()
            act()
            page.wait_for_selector(sign)
            elapsed = time.perf_counter() - start
            print(f"{name}: {elapsed:.2f} s, {spent() - before:.2f} CPU s in the page's process")


if __name__ == "__main__":
    main(sys.argv[1])
