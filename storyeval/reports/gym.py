"""The report on interactive episodes, drawn from its document alone.

Model-written HTML, made fit for a sandboxed frame.

Three guards overlap. The frame's empty `sandbox` denies it scripts, forms, other windows and the
page. Its policy denies it the network. Cleaning removes what neither of those covers, such as a
link that a reader clicks or a hint that resolves a host's name.
"""

import re
from collections.abc import Iterator
from itertools import groupby

import nh3

from storyeval.reports.page import render
from storyeval.reports.plots import PlotPoint, interval_plot
from storyeval.reports.validation import validation_view
from storyeval.runs.folder import Document

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_HEAD = (
    f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
    f'content="{_POLICY}"><style>html{{background:#fff;color:#111}}</style>'
)
_SVG = {
    *("svg", "g", "defs", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon"),
    *("text", "tspan", "linearGradient", "radialGradient", "stop"),
}
_CONTROLS = {"input", "label", "button", "select", "option", "textarea", "fieldset", "legend"}
_TAGS = (nh3.ALLOWED_TAGS | _SVG | _CONTROLS | {"style", "section", "main"}) - {"img", "area"}
_ATTRIBUTES = {
    *("class", "id", "style", "title", "dir", "lang", "colspan", "rowspan", "open", "hidden"),
    *("type", "name", "for", "value", "checked", "placeholder", "min", "max", "tabindex"),
    *("viewBox", "width", "height", "x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry"),
    *("d", "points", "transform", "fill", "stroke", "stroke-width", "stroke-dasharray", "opacity"),
    *("offset", "stop-color", "font-size", "font-family", "text-anchor"),
}
# The policy would refuse these anyway; without them the console stays quiet.
_FETCHES = re.compile(r"""@import\b|\b(?:url|image-set)\((?!\s*["']?(?:#|data:image))""", re.I)


def framed(html: str) -> str:
    """The document for an `<iframe sandbox srcdoc>`. The template must still escape it."""
    cleaned = nh3.clean(
        _FETCHES.sub(lambda found: "removed(" if "(" in found[0] else "@removed", html),
        tags=_TAGS,
        clean_content_tags={"script", "title"},
        attributes={"*": _ATTRIBUTES},
        link_rel=None,
    )
    return _HEAD + cleaned


def episodes_page(document: Document) -> str:
    episodes = [
        episode | {"anchor": f"episode-{number}", "turns": list(_turns(episode))}
        for number, episode in enumerate(document["episodes"], start=1)
    ]
    return render(
        "episodes",
        assets=("episodes.css",),
        document=document,
        episodes=episodes,
        anchors={episode["id"]: episode["anchor"] for episode in episodes},
        plots=dict(_plots(document)),
        validation=document["validation"] and validation_view(document["validation"]),
    )


def _plots(document: Document) -> Iterator[tuple[str, str]]:
    for name in document["composites"]:
        estimates = [
            PlotPoint(
                model["system"],
                score["mean"],
                score["low"],
                score["high"],
                [
                    episode["scores"][name]
                    for episode in document["episodes"]
                    if episode["system"] == model["system"] and name in episode["scores"]
                ],
            )
            for model in document["models"]
            if (score := model["scores"].get(name))
        ]
        if estimates:
            yield name, interval_plot(estimates, f"{name} by model")


def _turns(episode: Document) -> Iterator[Document]:
    said = {turn: list(each) for turn, each in groupby(episode["messages"], lambda m: m["turn"])}
    overrides = episode["overrides"] or ()
    for turn in sorted({*said, *(step["turn"] for step in episode["steps"])}):
        steps = [step for step in episode["steps"] if step["turn"] == turn]
        found = [each for each in overrides if each["turn"] == turn]
        yield {
            "number": turn,
            "messages": [_message(message, found) for message in said.get(turn, ())],
            "overrides": found,
            "steps": steps,
            "degraded": sum(step["degraded"] for step in steps),
            "pace": next((s["details"].get("level") for s in steps if s["step"] == "pacing"), None),
        }


def _message(message: Document, overrides: list[Document]) -> Document:
    """The message in three stretches, of which the middle one is an override's quote."""
    text, offset = message["content"], message["start"]
    inside = (each["evidence"] for each in overrides)
    quote = next((each for each in inside if offset <= each["start"] < message["end"]), None)
    start, end = (quote["start"] - offset, quote["end"] - offset) if quote else (0, 0)
    artifact = message.get("artifact")
    html = artifact.get("html") if isinstance(artifact, dict) else None
    return message | {
        "stretches": (text[:start], text[start:end], text[end:]),
        "frame": framed(html) if isinstance(html, str) else None,
    }
