"""One HTML file with its stories, script and styles inside."""

import base64
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from importlib import resources

import jinja2

from storyeval.core import Story
from storyeval.core.signature import digest
from storyeval.text.words import count_words

FORMAT_VERSION = 1
"""Of the answers that a browser keeps."""


def render(
    items: Sequence[tuple[Story, ...]],
    questions: Mapping[str, str],
    points: Sequence[int],
    seed: int,
    lower: Collection[str] = (),
) -> str:
    """Each item is one story to rate on `points`, or two to compare.

    `lower` names the criteria on which a low score is better.
    """
    # In the order of their hashes, so that a story's place in the file does not tell its system.
    stories = sorted({s.id: s for item in items for s in item}.values(), key=lambda s: digest(s.id))
    place = {story.id: index for index, story in enumerate(stories)}
    names = [[s.id, s.system, s.prompt_id, count_words(s.prose)] for s in stories]
    task = {
        "version": FORMAT_VERSION,
        "seed": seed,
        "points": list(points),
        "questions": [
            {"criterion": name, "text": text}
            | ({"better": "lower" if name in lower else "higher"} if lower else {})
            for name, text in questions.items()
        ],
        "stories": [{"prompt": s.prompt, "text": s.prose.strip()} for s in stories],
        "items": [sorted(place[story.id] for story in item) for item in items],
        # The export must name the systems; encoded, a search of the page does not turn them up.
        "names": base64.b64encode(json.dumps(names).encode()).decode(),
    }
    folder = resources.files(__package__)
    template, script, style = (
        folder.joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.js", "page.css")
    )
    page = jinja2.Environment(autoescape=True).from_string(template)
    return page.render(
        task=task | {"id": digest(task)},
        pairwise=not points,
        lower=lower,
        script=script,
        style=style,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
