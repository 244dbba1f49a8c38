"""Words and trigrams as 64-bit hashes, which compare across stories, processes and machines."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Odd, so that multiplying loses no bits, and unlike, so that word order counts.
_FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@lru_cache(maxsize=2**17)
def _hash(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest())


def hash_words(words: Sequence[str]) -> Hashes:
    return np.fromiter(map(_hash, words), np.uint64, len(words))


def trigrams(words: Hashes) -> Hashes:
    """A hash for each run of three words, in order."""
    return words[:-2] * _FIRST + words[1:-1] * _SECOND + words[2:]


def distinct(hashes: Hashes) -> Hashes:
    """The different values, sorted. On small arrays this is much quicker than `np.unique`."""
    ordered = np.sort(hashes)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered
