"""Which model to call, and the settings that belong to it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator
from pydantic_core import to_jsonable_python

from storyeval.core import InputError
from storyeval.llm.documents import Document, read_toml, validated
from storyeval.llm.providers import PROVIDERS

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""What `local` alone stands for."""

_ALIASES = {"llama.cpp": "llamacpp", "llama-cpp": "llamacpp", "google": "gemini"}
_OURS = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "temperature")


class ModelSpec(Document):
    """The contents of a judge file. Settings left out come from the session, then the method."""

    model: str
    """`provider:name`, or any name for a `function`."""
    name: str | None = Field(default=None, min_length=1)
    """What results call it."""
    base_url: str | None = None
    key_variable: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    context_tokens: PositiveInt | None = None
    omit: tuple[str, ...] = ()
    parameters: dict[str, Any] = Field(default_factory=dict)
    function: Callable[..., Any] | None = None

    @field_validator("parameters")
    @classmethod
    def _only_extras(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in _OURS if name in parameters]:
            raise ValueError(f"{taken[0]} cannot be set here")
        return dict(to_jsonable_python(parameters))

    @property
    def provider(self) -> str:
        if self.function is not None:
            return "function"
        provider = self.model.partition(":")[0].lower()
        return _ALIASES.get(provider, provider)

    @property
    def served_name(self) -> str:
        """The name by which its provider knows it."""
        name = self.model.partition(":")[2]
        return name or (SMALL_MODEL if self.provider == "local" else "")

    @property
    def full_name(self) -> str:
        return self.model if self.function else f"{self.provider}:{self.served_name}"


ModelLike = str | os.PathLike[str] | ModelSpec | Callable[..., Any]
"""`provider:name`, a judge file, or a function from a list of messages to the reply's text."""


def is_model_file(model: object) -> bool:
    return isinstance(model, os.PathLike) or (
        isinstance(model, str) and model.lower().endswith(".toml")
    )


def as_spec(model: ModelLike) -> ModelSpec:
    if isinstance(model, ModelSpec):
        spec = model
    elif callable(model):
        spec = ModelSpec(model=getattr(model, "__name__", type(model).__name__), function=model)
    elif is_model_file(model):
        table = read_toml(Path(model))
        if "judges" in table:
            raise InputError(f"{model} is a panel, and one model is needed here. Name a member.")
        spec = validated(ModelSpec, table, model)
    else:
        spec = ModelSpec(model=str(model))
    if spec.function is None and not (spec.provider in (*PROVIDERS, "local") and spec.served_name):
        raise InputError(
            f"{spec.model!r} names no model. Write provider:name, such as openai:gpt-4.1, with one "
            f"of {', '.join(PROVIDERS)} or local; or give a judge file (.toml). With "
            "--base-url, write openai:NAME for any OpenAI-compatible server."
        )
    return spec
