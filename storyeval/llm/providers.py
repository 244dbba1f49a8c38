"""Where each provider's OpenAI-compatible endpoint is, and how it differs from the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SAMPLING_PARAMETERS = ("temperature", "top_p", "logprobs", "frequency_penalty", "presence_penalty")


@dataclass(frozen=True, slots=True)
class Provider:
    base_url: str
    key_variables: tuple[str, ...] = ()
    is_hosted: bool = True
    """False for software that users run themselves, at any address and with any key or none."""
    limit_name: str = "max_tokens"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    enforces_schema: bool = True
    fixed_sampling: re.Pattern[str] | None = None
    """Models that may refuse SAMPLING_PARAMETERS. A batch cannot find out, so it sends none."""
    context_advice: str = "Use a model with a longer context, or raise the server's."


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        limit_name="max_completion_tokens",
        fixed_sampling=re.compile(r"(?:ft:)?(?:o\d|gpt-[5-9])"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1/",
        ("ANTHROPIC_API_KEY",),
        enforces_schema=False,
        fixed_sampling=re.compile(r"(?!claude-3)"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        enforces_schema=False,
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        enforces_schema=False,
        parameters={
            # Left on, this plugin removes the middle of a long story without a word.
            "plugins": [{"id": "context-compression", "enabled": False}],
            # Otherwise a host may ignore the temperature that the signature records.
            "provider": {"require_parameters": True},
        },
    ),
    "ollama": Provider(
        "http://localhost:11434/v1",
        ("OLLAMA_API_KEY",),
        is_hosted=False,
        context_advice="Raise OLLAMA_CONTEXT_LENGTH, or num_ctx in a Modelfile.",
    ),
    "vllm": Provider(
        "http://localhost:8000/v1",
        ("VLLM_API_KEY",),
        is_hosted=False,
        context_advice="Raise the server's --max-model-len.",
    ),
    "llamacpp": Provider(
        "http://localhost:8080/v1",
        ("LLAMA_API_KEY",),
        is_hosted=False,
        context_advice="Raise the server's --ctx-size, which --parallel divides among its slots.",
    ),
}
