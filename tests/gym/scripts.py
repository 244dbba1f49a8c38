"""A storyteller, a user and a judge that keep to their formats, and ways to run them."""

import itertools
import json
from dataclasses import fields

from storyeval.core import Context
from storyeval.gym.api import review_episodes, run_episodes
from storyeval.gym.options import EpisodeOptions, ReviewOptions, SweepOptions
from storyeval.gym.ratings import dimensions
from storyeval.reports.gym import episodes_page
from tests.support.scripted import Scripted

CUES = {
    "Lay the foundation": "foundation",
    "Give the story its setting": "setting",
    "Cast three": "characters",
    "Outline three": "outline",
    "Criticise the outline": "critique",
    "Rewrite the outline": "refinement",
    "Now write the opening": "opening",
    "Now answer the user": "reply",
    "step back and plan": "plan",
    "move the plot forward": "advanced",
    "Make this object": "artifact",
    "lately been said": "dialogue",
    "summary of the plot": "narrative",
    "summary of the user's journey": "journey",
}
CAST = [{"name": "Wren", "role": "Protagonist"}, {"name": "Odile", "role": "ally"}]
REPLIES = {
    "foundation": {"title": "Low Tide", "premise": "A ferry.", "theme": "t", "objective": "Cross."},
    "setting": {"place": "A harbour", "time": "Dusk", "atmosphere": "Cold"},
    "characters": {"characters": CAST},
    "outline": {"acts": ["Arrive.", "Wait.", "Cross."]},
    "critique": {"problems": ["The wait is slack."]},
    "refinement": {"acts": ["Arrive.", "Stow away.", "Cross."]},
    "plan": {"next_moves": ["ring the bell"], "pacing_advice": "be brisk", "artifact": None},
    "advanced": {"advanced": True},
}


def kind_of(prompt):
    return next(kind for cue, kind in CUES.items() if cue in prompt)


def passage(text, **tags):
    return f"{text}\n```json\n{json.dumps({'choices': ['Stay', 'Go', 'Hide']} | tags)}\n```"


def storyteller(name="teller", **replies):
    """A reply given by a step's name is used as it is, or called with its count from 1."""
    counters = {kind: itertools.count(1) for kind in CUES.values()}
    usual = REPLIES | {
        "opening": passage("The ferry is late."),
        "reply": lambda n: passage(f"Wave number {n} breaks."),
        **{k: lambda n, k=k: f"{k} digest {n}" for k in ("dialogue", "narrative", "journey")},
    }

    def script(prompt):
        kind = kind_of(prompt)
        reply = (usual | replies)[kind]
        return reply(next(counters[kind])) if callable(reply) else reply

    return Scripted(script, name)


def asked(model, kind):
    return [prompt for prompt in model.prompts if kind_of(prompt) == kind]


def user(reply=None):
    usual = {"thought": "I am wary.", "say": "I will not board."}
    return Scripted(lambda prompt: usual if reply is None else reply, "user")


def judge(name="judge", score=lambda prompt: 3, overrides=()):
    def script(prompt):
        if '"overrides"' in prompt:
            return {"overrides": list(overrides)}
        return {each: {"reason": "So it is.", "score": score(prompt)} for each in dimensions()}

    return Scripted(script, name)


def sweep(models, **keywords):
    """Each keyword goes to the options that have it, and the rest to the session."""
    episode, options = (
        {each.name: keywords.pop(each.name) for each in fields(holder) if each.name in keywords}
        for holder in (EpisodeOptions, SweepOptions)
    )
    options = SweepOptions(models=models, episode=EpisodeOptions(**episode), **options)
    return run_episodes(options, Context(), keywords, episodes_page)


def review(logs, **options):
    return review_episodes(ReviewOptions(logs=logs, **options), Context(), {}, episodes_page)
