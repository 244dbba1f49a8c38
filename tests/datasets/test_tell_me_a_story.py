"""On files that are encrypted here in the way that the authors describe."""

import json
import zipfile

import pytest
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

import storyeval
from storyeval.corpus.prompts import load_prompts
from storyeval.datasets import DATASETS

SET = DATASETS["tell-me-a-story"]


@pytest.fixture
def folder(cache, tmp_path, serve):
    folder = tmp_path / "mirror" / SET.repository / SET.commit
    folder.mkdir(parents=True)
    private, key = rsa.generate_private_key(65537, 2048), Fernet.generate_key()
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    with zipfile.ZipFile(folder / "keys.zip", "w") as keys:
        keys.writestr("keys/skey.key", private.public_key().encrypt(key, oaep))
        keys.writestr("private_key.pem", private.private_bytes(*form, serialization.NoEncryption()))
    for split in ("train", "validation", "test"):
        row = {"example_id": "e0", "inputs": f"Write of a {split}.", "targets": f"The {split}—"}
        token = Fernet(key).encrypt(json.dumps(row).encode() + b"\n")
        (folder / f"tell-me-a-story-{split}_encrypted.jsonl").write_bytes(token)
    serve(tmp_path / "mirror")
    return folder


def test_it_gives_stories_prompts_and_references(folder):
    corpus = storyeval.load(SET.source)
    assert [story.id for story in corpus] == ["train/e0", "validation/e0", "test/e0"]
    [prompt] = load_prompts(f"{SET.source}/test")
    assert (prompt.id, prompt.text, prompt.reference) == (
        "test/e0",
        "Write of a test.",
        "The test—",
    )
    [mine] = storyeval.load([{"prompt": prompt.text, "text": "Mine."}], references=SET.source)
    assert mine.reference == "The test—"


@pytest.mark.parametrize("name", ["keys.zip", "tell-me-a-story-test_encrypted.jsonl"])
def test_a_damaged_file_is_refused(folder, cache, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-24])
    with pytest.raises(storyeval.InputError, match="Cannot decrypt"):
        storyeval.load(SET.source)
    assert not cache.exists()
