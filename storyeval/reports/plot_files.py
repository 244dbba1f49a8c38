"""Plots as SVG and PDF files, gathered while a page draws them."""

import io
import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

log = logging.getLogger(__name__)

_LONGEST_NAME = 80
# Last Resort claims every letter, and draws a box for each.
_UNSUITABLE = re.compile(r"bold|black|thin|light|italic|oblique|last ?resort", re.IGNORECASE)
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class PlotFiles:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.unprintable: set[str] = set()
        """Letters that no installed font has."""

    def add(self, figure: Any, title: str) -> None:
        stem = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:_LONGEST_NAME] or "plot"
        names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
        name = next(name for name in names if f"{name}.svg" not in self.files)
        fonts = self._lend_fonts(figure)
        # Publishers refuse Type 3 fonts, but only TrueType outlines can be embedded as Type 42.
        is_truetype = all(font.get_sfnt_table("maxp")["version"] == (1, 0) for font in fonts)
        with matplotlib.rc_context({"pdf.fonttype": 42 if is_truetype else 3}):
            for kind, metadata in _UNDATED.items():
                document = io.BytesIO()
                figure.savefig(document, format=kind, bbox_inches="tight", metadata=metadata)
                self.files[f"{name}.{kind}"] = document.getvalue()

    def _lend_fonts(self, figure: Any) -> list[Any]:
        """Give each label the installed fonts that have what matplotlib's own lacks."""
        lent = []
        for label in figure.findobj(Text):
            own = font_manager.get_font(font_manager.findfont(label.get_fontproperties()))
            for letter in label.get_text():
                if own.get_char_index(ord(letter)):
                    continue
                if (font := _font_with(letter)) is None:
                    self.unprintable.add(letter)
                elif font.family_name not in label.get_fontfamily():
                    label.set_fontfamily([*label.get_fontfamily(), font.family_name])
                    lent.append(font)
        return lent


gathering: ContextVar[PlotFiles | None] = ContextVar("plot files", default=None)


@contextmanager
def collecting() -> Iterator[dict[str, bytes]]:
    """Gather, by file name, an SVG and a PDF of each plot that a page draws meanwhile."""
    plots = PlotFiles()
    token = gathering.set(plots)
    try:
        yield plots.files
    finally:
        gathering.reset(token)
    if plots.unprintable:
        log.warning(
            f"No installed font has {''.join(sorted(plots.unprintable))[:10]}, so the PDF plots "
            "show boxes there. Install one that does, such as Noto Sans CJK, or use the SVG files."
        )


@cache
def _font_with(letter: str) -> Any:
    font = next((each for each in _installed_fonts() if each.get_char_index(ord(letter))), None)
    # matplotlib's list of fonts is a cache, which misses those installed since it was made.
    if font and not any(each.fname == font.fname for each in font_manager.fontManager.ttflist):
        font_manager.fontManager.addfont(str(font.fname))
    return font


def _installed_fonts() -> Iterator[FT2Font]:
    """Those that a PDF can embed, sans-serif and TrueType first."""
    paths = sorted(font_manager.findSystemFonts())
    for path in sorted(paths, key=lambda p: ("sans" not in p.lower(), not p.endswith(".ttf"))):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        is_plain = not _UNSUITABLE.search(f"{font.family_name} {font.style_name}")
        if is_plain and font.scalable and font.get_sfnt_table("maxp"):
            yield font
