"""What a server of one's own says about the model that it has loaded."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from storyeval.core.signature import digest

Get = Callable[[str], dict[str, Any]]
"""The JSON at a path relative to the API's base URL, or {}."""

_SIZE_KEYS = ("n_params", "size", "n_vocab")


def served_weights(get: Get, name: str, *, is_this_machine: bool) -> str | None:
    """Nothing in it may change with a mere restart, as `created` does in vLLM and llama.cpp."""
    listing = get("models").get("data")
    # llama.cpp serves its one model under any name.
    is_single = isinstance(listing, list) and len(listing) == 1
    entry = _entry(listing, None if is_single else name)
    if not entry:
        return None
    meta = entry["meta"] if isinstance(entry.get("meta"), dict) else {}
    source = entry.get("root")
    if entry.get("owned_by") == "llamacpp":
        source = get("../props").get("model_path")
    facts = [entry.get("id"), source, *map(meta.get, _SIZE_KEYS)]
    if entry.get("owned_by") not in ("llamacpp", "vllm"):
        facts.append(_entry(get("../api/tags").get("models"), name).get("digest"))
    if is_this_machine and isinstance(source, str) and source:
        facts.append(file_stamps(source))
    return digest(facts)


def ollama_context(get: Get, name: str) -> int | None:
    context = _entry(get("../api/ps").get("models"), name).get("context_length")
    return context if isinstance(context, int) else None


def file_stamps(name: str) -> list[tuple[int, int]]:
    """For a file, or a folder's files. A copy can keep the modification time, but not the ctime."""
    with suppress(OSError, ValueError):
        path = Path(name).expanduser()
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return [
            (stat.st_size, max(stat.st_ctime_ns, stat.st_mtime_ns))
            for stat in map(Path.stat, files)
        ]
    return []


def _entry(listing: Any, name: str | None) -> dict[str, Any]:
    """The model of that name or, with no name, the first."""
    for entry in listing if isinstance(listing, list) else ():
        if isinstance(entry, dict):
            listed = entry.get("id") or entry.get("name")
            if name is None or listed in (name, f"{name}:latest"):
                return entry
    return {}
