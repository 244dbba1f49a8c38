"""Rebuild the sample reports and the README's picture. No model is called."""

import base64
import io
import runpy
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from storyeval.core import Context
from storyeval.pipeline.demo import demo

HERE = Path(__file__).parent
REPORT, PICTURE = HERE / "demo" / "report.html", HERE / "report.png"
MAX_BYTES = 300_000

_SHEETS = """<body style="margin: 0; padding: 26px; background: #dfe5eb; display: flex; gap: 26px">
<style>img {{ height: 1090px; border-radius: 10px; box-shadow: 0 0 0 1px #b9c2cc }}</style>
<img src="data:image/png;base64,{}"><img src="data:image/png;base64,{}">"""


def main() -> None:
    with tempfile.TemporaryDirectory() as run:
        result = demo(Path(run), Context())
        if missing := result.pending:
            raise SystemExit(f"{missing} requests have no recorded reply: a prompt has changed.")
        REPORT.parent.mkdir(exist_ok=True)
        shutil.copyfile(result.report, REPORT)
    take_picture()
    comparison = HERE / "comparison"
    if all((comparison / "replies" / f"{who}.jsonl").exists() for who in ("writer", "judge")):
        runpy.run_path(str(comparison / "build.py"), run_name="__main__")


def take_picture() -> None:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        shot = _sheets(playwright.chromium.launch(executable_path=program))
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    picture.quantize(256, Image.Quantize.MEDIANCUT).save(PICTURE, optimize=True)
    if PICTURE.stat().st_size > MAX_BYTES:
        raise SystemExit(f"{PICTURE} is over {MAX_BYTES:,} bytes. Use fewer colours.")


def _sheets(browser: Browser) -> bytes:
    """The top of the report, beside the page of the first story with a finding."""
    page = browser.new_page(viewport={"width": 1200, "height": 1090})
    page.goto(REPORT.resolve().as_uri())
    page.wait_for_selector("#story-rows tr")
    top = page.screenshot()
    page.set_viewport_size({"width": 920, "height": 1090})
    page.select_option("#story-flag", "finding")
    page.click("#story-rows a")
    page.wait_for_selector("#reader h1")
    story = page.screenshot()
    sheets = browser.new_page(viewport={"width": 1200 + 920 + 3 * 26, "height": 1090 + 2 * 26})
    sheets.set_content(_SHEETS.format(*(base64.b64encode(s).decode() for s in (top, story))))
    return sheets.screenshot()


if __name__ == "__main__":
    main()
