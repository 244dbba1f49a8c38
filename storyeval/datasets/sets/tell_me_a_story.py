"""Tell Me a Story: prompts and people's stories, which are published encrypted.

The files have no checksums here. Fernet authenticates them, with keys from a pinned commit.
"""

import json
import zipfile
from pathlib import Path

from storyeval.core import InputError
from storyeval.datasets.dataset import Dataset, Rows, Tables
from storyeval.datasets.sets import rows

_FILES = {s: f"tell-me-a-story-{s}_encrypted.jsonl" for s in ("train", "validation", "test")}
_BUCKET = "https://storage.googleapis.com/tell-me-a-story"


def load(folder: Path) -> Tables:
    splits = {split: _decrypt(folder / name) for split, name in _FILES.items()}
    ids = [row["example_id"] for examples in splits.values() for row in examples]
    are_distinct = len(set(ids)) == len(ids)
    tables: Tables = {"stories": [], "prompts": []}
    for split, examples in splits.items():
        for row in examples:
            key = row["example_id"] if are_distinct else f"{split}/{row['example_id']}"
            story = rows.story(key, "human", key, row["inputs"], row["targets"])
            prompt = {"prompt_id": key, "prompt": row["inputs"], "reference": row["targets"]}
            tables["stories"].append(story | {"split": split})
            tables["prompts"].append(prompt)
            tables.setdefault(split, []).append(prompt)
    return tables


def _decrypt(path: Path) -> Rows:
    from cryptography.fernet import Fernet, InvalidToken

    try:
        lines = Fernet(_key(path.with_name("keys.zip"))).decrypt(path.read_bytes()).splitlines()
    except (InvalidToken, zipfile.BadZipFile, KeyError, ValueError):
        raise InputError(
            f"Cannot decrypt {path.name}: it or keys.zip is damaged, or is not the authors' file. "
            "Nothing was kept. Try again, or check your mirror if you use one."
        ) from None
    return [json.loads(line) for line in lines if line.strip()]


def _key(archive: Path) -> bytes:
    """The Fernet key, which is wrapped with RSA-OAEP."""
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import padding, rsa

    with zipfile.ZipFile(archive) as keys:
        files = {Path(name).name: keys.read(name) for name in keys.namelist()}
    private = serialization.load_pem_private_key(files["private_key.pem"], password=None)
    if not isinstance(private, rsa.RSAPrivateKey):
        raise ValueError("not an RSA key")
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), label=None)
    return private.decrypt(files["skey.key"], oaep)


DATASET = Dataset(
    name="tell-me-a-story",
    contents="230 detailed prompts, each with a story by a person: 123 for training, 52 for "
    "validation and 55 for testing. The loader has not been tried on the authors' own files.",
    megabytes=None,
    licence="CC-BY-4.0",
    citation="Huot et al., 2025, “Agents' Room: Narrative Generation through Multi-step "
    "Collaboration”",
    repository="google-deepmind/tell_me_a_story",
    commit="e4910ea1d2bae82efcaf8ba9fde50ab3a419320e",
    load=load,
    tables=("stories", "prompts", *_FILES),
    unchecked={"keys.zip": None} | {name: f"{_BUCKET}/{name}" for name in _FILES.values()},
)
