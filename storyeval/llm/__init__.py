"""Model calls for judges, Atlas and the generators.

Write one unit of work as straight-line code, and let the session run many at once:

    def summarise(stories, model, **calls: Unpack[CallOptions]):
        with open_session(**calls) as session:
            writer = session.model(model)

            def work(story):
                notes = session.gather(writer.ask, scenes_of(story))  # Reply or CallFailed, each
                return writer.ask_json(prompt_from(notes), Summary)

            outcomes = session.map(work, stories)
        failures = failures_of([story.id for story in stories], outcomes, "summarise")
        return outcomes, failures, session.pending, session.usage.to_dict(), session.notes

A call returns an answer or raises one of three things, which `map` hands back as values:
CallFailed, Pending (a batch reply or a dry run) or Stopped (the budget). To resume, run the same
code again. So prompts must depend only on the input and on earlier replies, never on the clock,
unseeded chance or the order of a set.
"""

from storyeval.llm.errors import CallFailed, NoReply, Pending, Stopped, TooLong, failures_of
from storyeval.llm.messages import Form, Message, Prompt, Reply, Request
from storyeval.llm.model import Model
from storyeval.llm.replies import final_json
from storyeval.llm.session import CallOptions, Session, open_session
from storyeval.llm.spec import ModelLike, ModelSpec
from storyeval.llm.templates import fenced, fill
from storyeval.llm.tokens import estimate_tokens
from storyeval.llm.usage import Usage

__all__ = [
    "CallFailed",
    "CallOptions",
    "Form",
    "Message",
    "Model",
    "ModelLike",
    "ModelSpec",
    "NoReply",
    "Pending",
    "Prompt",
    "Reply",
    "Request",
    "Session",
    "Stopped",
    "TooLong",
    "Usage",
    "estimate_tokens",
    "failures_of",
    "fenced",
    "fill",
    "final_json",
    "open_session",
]
