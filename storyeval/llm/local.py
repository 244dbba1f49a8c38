"""A Hugging Face model, a folder or a LoRA adapter, run in this process."""

import json
import logging
import threading
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from storyeval.core import InputError
from storyeval.core.signature import digest
from storyeval.llm.decoding import encode, fill_in, generate
from storyeval.llm.exchange import Reply, Request
from storyeval.llm.outcomes import CallFailed, TooLong, excerpt

log = logging.getLogger(__name__)

_SMALL_PARAMETERS = 2e9
_LEAST_ROOM = 256
# One call at a time: each uses every core or the GPU, and seeds torch's one generator.
_TURN = threading.Lock()


def fingerprint(name: str) -> str:
    """Changes with a folder's files, so that a retrained model is not answered from the cache."""
    folder = Path(name).expanduser()
    files = sorted(file for file in folder.iterdir() if file.is_file()) if folder.is_dir() else []
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


class Local:
    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        self._name = str(folder) if folder.is_dir() else name
        self.fingerprint = fingerprint(name)

    @property
    def context_tokens(self) -> int | None:
        with _TURN:
            return _context_of(self._name, self.fingerprint)

    def send(self, request: Request) -> Reply:
        import torch

        context = self.context_tokens
        with _TURN, torch.inference_mode():
            tokenizer, model = _load(self._name, self.fingerprint)
            prompt = encode(tokenizer, request)
            room = request.max_tokens if context is None else context - len(prompt)
            if room < min(request.max_tokens, _LEAST_ROOM):
                raise TooLong(
                    f"too long for the model: {len(prompt):,} tokens leave no room for a reply in "
                    f"its context of {context:,}. Use a model with a longer context."
                )
            try:
                if request.form and model.num_parameters() < _SMALL_PARAMETERS:
                    return fill_in(tokenizer, model, prompt, request.form)
                return generate(tokenizer, model, prompt, request, min(room, request.max_tokens))
            except torch.OutOfMemoryError:
                raise CallFailed(f"out of memory on a prompt of {len(prompt):,} tokens") from None

    def close(self) -> None:
        """The weights stay loaded for the next session."""


def _base_of(name: str) -> str:
    """The model that an adapter was trained on; any other model is its own base."""
    adapter = Path(name) / "adapter_config.json"
    if not adapter.is_file():
        return name
    if find_spec("peft") is None:
        raise InputError(
            f"local:{name} is a LoRA adapter, which needs peft. "
            "In storyeval's checkout, run: pip install '.[train]'"
        )
    with suppress(OSError, ValueError, KeyError, TypeError):
        if base := json.loads(adapter.read_text(encoding="utf-8"))["base_model_name_or_path"]:
            return str(base)
    raise InputError(f"{adapter} names no base model. Set its base_model_name_or_path.")


def _unloadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"local:{name} cannot be loaded: {excerpt(str(error))} "
        "Name a causal language model on huggingface.co, or a folder that holds one."
    )


@lru_cache
def _context_of(name: str, fingerprint: str) -> int | None:
    from transformers import AutoConfig

    base = _base_of(name)
    try:
        config = AutoConfig.from_pretrained(base).get_text_config()
    except (OSError, ValueError, KeyError) as error:
        raise _unloadable(name, error) from None
    return getattr(config, "max_position_embeddings", None)


@lru_cache(maxsize=4)
def _load(name: str, fingerprint: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import logging as their_logging

    device = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    log.info("Loading %s on the %s.", name, "CPU" if device == "cpu" else "GPU")
    # Half precision is many times slower on processors that have no instructions for it.
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    dtype = "auto" if device != "cpu" or has_bf16 else torch.float32
    has_tokenizer = (Path(name) / "tokenizer_config.json").is_file()
    had_bars = their_logging.is_progress_bar_enabled()
    their_logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name if has_tokenizer else _base_of(name))
        model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    except (OSError, ValueError, ImportError) as error:
        raise _unloadable(name, error) from None
    finally:
        if had_bars:
            their_logging.enable_progress_bar()
    return tokenizer, model.to(device).eval()
