"""The static page on which people rate or compare stories."""

from storyeval.reports.annotate.page import Question, render

__all__ = ["Question", "render"]
