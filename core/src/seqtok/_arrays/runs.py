"""Moves many runs of array items at once.

NumPy has no such call, but it does copy fixed-size records quickly. Seeing an array as
overlapping records, one starting at every item, turns a run into one index.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_FEW_RUNS = 100
_LONG_RUN = 4096
_USUAL_WIDTH = 1 << 13

# glibc returns freed memory to the system, to be faulted in again by the next batch, until it has
# once seen a large block freed. That makes a batch of 64 proteins eight times slower. So show it
# one; the block is never touched.
np.empty(30 << 20, np.uint8)


class Runs(NamedTuple):
    """Rows that lie anywhere in ``ids``, and may overlap. Cutting them copies nothing."""

    ids: Array
    starts: Array
    lengths: Array


def lengths_of(items: Sequence[Any]) -> Array:
    """``len`` of each item. Packing is quicker than ``np.fromiter``."""
    return np.frombuffer(pack(f"{len(items)}q", *map(len, items)), np.int64)


def offsets_of(lengths: Array) -> Array:
    """Where rows of these lengths start when they lie end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def highest(values: Array) -> int:
    """The highest value, or 0 if there is none."""
    if len(values) > 1 << 15:
        return int(values.max())
    return values.item(values.argmax()) if len(values) else 0  # slower an item, quicker to start


@lru_cache(1024)
def _record(size: int) -> np.dtype[np.void]:
    return np.dtype(f"V{size}")


def records(data: Array, size: int) -> Array:
    """A view of contiguous ``data`` whose item ``i`` is ``data[i : i + size]``."""
    step = data.itemsize
    return np.ndarray(len(data) - size + 1, _record(size * step), data, 0, (step,))


def take_runs(data: Array, starts: Array, size: int) -> Array:
    """The matrix whose rows are the ``size`` items from each start."""
    if not size or not len(starts):
        return np.empty((len(starts), size), data.dtype)
    return np.ndarray((len(starts), size), data.dtype, records(data, size)[starts])


def _step(half: int, before: float, after: float, dtype: Any) -> Array:
    return np.array([before, after], dtype).repeat(half)


_usual_step = lru_cache(_step)


def steps(edges: Array, width: int, before: float, after: float, dtype: Any) -> Array:
    """The matrix whose row ``i`` is ``before`` up to column ``edges[i]``, then ``after``."""
    if width <= _USUAL_WIDTH:
        step = _usual_step(_USUAL_WIDTH, before, after, dtype)
        return take_runs(step, _USUAL_WIDTH - edges, width)
    return take_runs(_step(width, before, after, dtype), width - edges, width)


def copy_runs(target: Array, to: Array, source: Array, at: Array, lengths: Array) -> None:
    """For each ``i``, copy ``lengths[i]`` items from ``source[at[i]:]`` to ``target[to[i]:]``."""
    if len(lengths) < _FEW_RUNS or len(target) > _LONG_RUN * len(lengths):
        into, out_of = target.data, source.data
        for t, a, n in zip(to.tolist(), at.tolist(), lengths.tolist(), strict=True):
            into[t : t + n] = out_of[a : a + n]
        return
    # Two records of 2**b items, one from each end, cover any run of 2**b to 2**(b + 1) items.
    levels = np.frexp(lengths)[1]
    for level in np.bincount(levels)[1:].nonzero()[0].tolist():
        size, chosen = 1 << level, (levels == level + 1).nonzero()[0]
        targets, sources = records(target, size), records(source, size)
        first_to, first_at, rest = to[chosen], at[chosen], lengths[chosen] - size
        targets[first_to] = sources[first_at]
        targets[first_to + rest] = sources[first_at + rest]
