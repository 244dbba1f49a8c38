"""The report on interactive episodes, drawn from its document alone."""

from collections.abc import Iterator
from itertools import groupby

from storyeval.reports.artifact_frames import framed
from storyeval.reports.page import render
from storyeval.reports.plots import Estimate, interval_plot
from storyeval.reports.validation import validation_view
from storyeval.runs.folder import Document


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
            Estimate(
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
