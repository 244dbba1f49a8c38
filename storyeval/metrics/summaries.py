"""What the metrics of wider scope keep of each story, and a way through it in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storyeval.core import Story
from storyeval.core.spill_buffer import Slot, SpillBuffer
from storyeval.text.ngrams import Hashes

HASHES_AT_ONCE = 6_000_000


@dataclass(frozen=True, slots=True)
class Listing:
    """A story without its text."""

    index: int
    id: str
    system: str
    prompt_id: str | None

    @property
    def cluster(self) -> str:
        """What it is resampled with: its prompt's stories, or nothing else."""
        return self.prompt_id or self.id


@dataclass(frozen=True)
class Summaries:
    """The sorted, distinct hashes of some stories of a corpus."""

    corpus: Sequence[Story]
    listings: Sequence[Listing]
    shelf: SpillBuffer
    slots: Sequence[Slot]

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, position: int) -> Hashes:
        return np.frombuffer(self.shelf.get(self.slots[position]), np.uint64)

    def story(self, position: int) -> Story:
        return self.corpus[self.listings[position].index]

    @property
    def sizes(self) -> list[int]:
        return [slot.length // 8 for slot in self.slots]

    def pooled(self) -> Iterator[tuple[Hashes, NDArray[np.int32]]]:
        """Every hash with its story's position, a range of hash values at a time.

        All the uses of one hash come together, so that counts made range by range are exact.
        """
        ranges = sum(self.sizes) // HASHES_AT_ONCE + 1
        bounds = np.array([2**64 * part // ranges for part in range(ranges)], np.uint64)
        cuts = np.array([[*self[i].searchsorted(bounds), n] for i, n in enumerate(self.sizes)])
        for starts, ends in pairwise(cuts.T):
            parts = zip(self.slots, (starts * 8).tolist(), (ends * 8).tolist(), strict=True)
            pieces = (self.shelf.get(Slot(slot.start + a, b - a)) for slot, a, b in parts)
            owners = np.repeat(np.arange(len(self), dtype=np.int32), ends - starts)
            yield np.frombuffer(b"".join(pieces), np.uint64), owners
