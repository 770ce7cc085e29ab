"""`length_batches`: a batch sampler that fills a token budget."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import seqtok

from .arrays import Array
from .randomness import process_group

# A batch ends early rather than pad by more than this share of its tokens, or a quarter of this
# share of the budget if that is more.
PADDING_SHARE = 0.04
_LOOK_AHEAD = 256


def cuts_among(lengths: Array, max_tokens: int, share: float = PADDING_SHARE) -> list[int]:
    """Where padded batches begin among lengths that fall."""
    cuts = [0]
    while cuts[-1] < len(lengths):
        longest = int(lengths[cuts[-1]])
        candidates = lengths[cuts[-1] : cuts[-1] + max_tokens // max(longest, 1)]
        allowed = share * np.maximum(candidates.cumsum(), max_tokens / 4)
        too_much = np.append((longest - candidates).cumsum() > allowed, True)
        cuts.append(cuts[-1] + int(too_much.argmax()))
    return cuts


def _pack(lengths: Array, order: Array, max_tokens: int) -> list[int]:
    """Where packed batches begin in ``order``, which is changed so that they are fuller.

    Items are taken in turn. When the next does not fit, the longest that does among those soon
    after it takes its place.
    """
    cuts, at, room = [0], 0, max_tokens
    while at < len(order):
        ahead = lengths.take(order[at : at + _LOOK_AHEAD])
        totals = ahead.cumsum()
        if taken := int(totals.searchsorted(room, "right")):
            at, room = at + taken, room - totals.item(taken - 1)
        elif best := int(np.where(ahead <= room, ahead, -1).argmax()):
            order[at], order[at + best] = order[at + best], order[at]
            at, room = at + 1, room - ahead.item(best)
        else:
            cuts.append(at)
            room = max_tokens
    return [*cuts, at] if at else cuts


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


class _Plan(NamedTuple):
    """Batch ``i`` holds the items whose ranks by length are ``ranks[cuts[i] : cuts[i + 1]]``."""

    ranks: Array
    cuts: list[int]


class LengthBatches:
    """Pass it as a DataLoader's ``batch_sampler``, and call `set_epoch` before each epoch."""

    def __init__(
        self, lengths: Array, plan: _Plan, seed: int | None, rank: int, world_size: int
    ) -> None:
        self._lengths, self._plan, self._seed = lengths, plan, seed
        self._rank, self._world_size = rank, world_size
        self.set_epoch(0)

    def set_epoch(self, epoch: int, skip: int = 0) -> None:
        """Use this epoch's order. A resumed run can ``skip`` the batches that it has had."""
        self._epoch, self._skip = epoch, skip

    def __len__(self) -> int:
        return max((len(self._plan.cuts) - 1) // self._world_size - self._skip, 0)

    def __iter__(self) -> Iterator[list[int]]:
        ranks, cuts = self._plan
        items, batches = np.arange(len(self._lengths)), np.arange(len(cuts) - 1)
        if self._seed is not None:
            rng = np.random.default_rng([self._seed, self._epoch])
            rng.shuffle(items)
            rng.shuffle(batches)
        items = items[np.argsort(-self._lengths[items], kind="stable")]
        for batch in batches[self._rank :: self._world_size][self._skip :].tolist():
            yield items[ranks[cuts[batch] : cuts[batch + 1]]].tolist()


def length_batches(
    lengths: ArrayLike,
    max_tokens: int = 16384,
    seed: int = 0,
    *,
    packed: bool = False,
    shuffle: bool = True,
    rank: int | None = None,
    world_size: int | None = None,
) -> LengthBatches:
    """Batches of indices that hold at most ``max_tokens`` once padded. Each item is in one.

    lengths: Each item's tokens, such as ``corpus.lengths``.
    max_tokens: The budget of a batch.
    seed: For the batches' members and their order.
    packed: For a collator that packs: mix items of all lengths, and count real tokens only.
    shuffle: Give each epoch its own order.
    rank, world_size: By default those of torch's process group, if there is one.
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
    falling, ranks = np.sort(lengths)[::-1], np.arange(len(lengths))
    if packed:
        np.random.default_rng(seed).shuffle(ranks)
        cuts = _pack(np.ascontiguousarray(falling), ranks, max_tokens)
    else:
        cuts = cuts_among(falling, max_tokens)
    plan = _Plan(ranks, _even_out(cuts, world_size))
    return LengthBatches(lengths, plan, seed if shuffle else None, rank, world_size)
