"""`length_batches`: a batch sampler that fills a token budget with items of like length."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

import seqtok

from .arrays import Array
from .randomness import process_group

# A batch ends early rather than pad by more than this share of its tokens, or a quarter of this
# share of the budget if that is more.
_PADDING_SHARE = 0.04


def _cuts(lengths: Array, max_tokens: int) -> list[int]:
    """Where batches begin among lengths that fall."""
    cuts = [0]
    while cuts[-1] < len(lengths):
        longest = int(lengths[cuts[-1]])
        candidates = lengths[cuts[-1] : cuts[-1] + max_tokens // max(longest, 1)]
        allowed = _PADDING_SHARE * np.maximum(candidates.cumsum(), max_tokens / 4)
        too_much = np.append((longest - candidates).cumsum() > allowed, True)
        cuts.append(cuts[-1] + int(too_much.argmax()))
    return cuts


def _even_out(cuts: list[int], world_size: int) -> list[int]:
    """Halve the largest batches until every rank has as many."""
    sizes = [(start - end, start) for start, end in pairwise(cuts)]
    heapq.heapify(sizes)
    while len(sizes) % world_size:
        negative, start = heapq.heappop(sizes)
        if negative == -1:
            raise seqtok.OptionError(
                f"{cuts[-1]} items cannot give {world_size} ranks equally many batches. "
                "Raise max_tokens, or use fewer ranks."
            )
        half = -negative // 2
        heapq.heappush(sizes, (-half, start))
        heapq.heappush(sizes, (negative + half, start + half))
    return [*sorted(start for _, start in sizes), cuts[-1]]


class LengthBatches:
    """Pass it as a DataLoader's ``batch_sampler``, and call `set_epoch` before each epoch."""

    def __init__(
        self, lengths: Array, cuts: list[int], seed: int | None, rank: int, world_size: int
    ) -> None:
        self._lengths, self._cuts, self._seed = lengths, cuts, seed
        self._rank, self._world_size, self._epoch = rank, world_size, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return (len(self._cuts) - 1) // self._world_size

    def __iter__(self) -> Iterator[list[int]]:
        items, batches = np.arange(len(self._lengths)), np.arange(len(self._cuts) - 1)
        if self._seed is not None:
            rng = np.random.default_rng([self._seed, self._epoch])
            rng.shuffle(items)
            rng.shuffle(batches)
        items = items[np.argsort(-self._lengths[items], kind="stable")]
        for batch in batches[self._rank :: self._world_size].tolist():
            yield items[self._cuts[batch] : self._cuts[batch + 1]].tolist()


def length_batches(
    lengths: ArrayLike,
    max_tokens: int = 16384,
    seed: int = 0,
    *,
    shuffle: bool = True,
    rank: int | None = None,
    world_size: int | None = None,
) -> LengthBatches:
    """Batches of indices that hold at most ``max_tokens`` once padded. Each item is in one.

    ``rank`` and ``world_size`` are by default those of torch's process group, if there is one.
    """
    own_rank, group_size = process_group()
    world_size = group_size if world_size is None else world_size
    if rank is None:
        rank = own_rank if world_size > 1 else 0
    lengths = np.asarray(lengths, np.int64)
    if max_tokens < 1 or not 0 <= rank < world_size:
        raise seqtok.OptionError("max_tokens must be positive, and rank from 0 to world_size - 1.")
    if lengths.ndim != 1 or lengths.min(initial=0) < 0:
        raise seqtok.InvalidInputError("lengths must be one whole number for each item.")
    if lengths.max(initial=0) > max_tokens:
        raise seqtok.InvalidInputError(
            f"{lengths.max()} tokens are more than max_tokens={max_tokens}. Raise it or, if your "
            "collator crops, pass lengths.clip(max=max_length).",
            index=int(lengths.argmax()),
        )
    cuts = _even_out(_cuts(np.sort(lengths)[::-1], max_tokens), world_size)
    return LengthBatches(lengths, cuts, seed if shuffle else None, rank, world_size)
