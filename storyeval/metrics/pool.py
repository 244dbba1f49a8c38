"""The hashes that system- and corpus-level metrics keep of each story, read in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storyeval.core import Story
from storyeval.core.spill_buffer import Slot, SpillBuffer
from storyeval.text.ngrams import Hashes

MAX_HASHES_AT_ONCE = 6_000_000


@dataclass(frozen=True, slots=True)
class StoryKey:
    """Identifies a story without holding its text. `index` is its position in the corpus."""

    index: int
    id: str
    system: str
    prompt_id: str | None

    @property
    def cluster(self) -> str:
        """The unit of resampling: its prompt or, if it has none, the story itself."""
        return self.prompt_id or self.id


@dataclass(frozen=True)
class HashPool:
    """The sorted, distinct hashes of each story of a system or a corpus, by position."""

    corpus: Sequence[Story]
    keys: Sequence[StoryKey]
    buffer: SpillBuffer
    slots: Sequence[Slot]

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, position: int) -> Hashes:
        return np.frombuffer(self.buffer.get(self.slots[position]), np.uint64)

    def story(self, position: int) -> Story:
        return self.corpus[self.keys[position].index]

    @property
    def sizes(self) -> list[int]:
        return [slot.length // 8 for slot in self.slots]

    def in_ranges(self) -> Iterator[tuple[Hashes, NDArray[np.int32]]]:
        """Every hash with its story's position, a range of hash values at a time.

        All the uses of one hash come together, so that counts made range by range are exact.
        """
        ranges = sum(self.sizes) // MAX_HASHES_AT_ONCE + 1
        bounds = np.array([2**64 * part // ranges for part in range(ranges)], np.uint64)
        cuts = np.array([[*self[i].searchsorted(bounds), n] for i, n in enumerate(self.sizes)])
        for starts, ends in pairwise(cuts.T):
            parts = zip(self.slots, (starts * 8).tolist(), (ends * 8).tolist(), strict=True)
            pieces = (self.buffer.get(Slot(slot.start + a, b - a)) for slot, a, b in parts)
            owners = np.repeat(np.arange(len(self), dtype=np.int32), ends - starts)
            yield np.frombuffer(b"".join(pieces), np.uint64), owners
