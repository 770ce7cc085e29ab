"""Moves many runs of array items at once.

NumPy has no such call, but it does copy fixed-size records quickly. Seeing an array as
overlapping records, one starting at every item, turns a run into one index.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

_FEW_RUNS = 100
_LONG_RUN = 4096

# glibc returns freed memory to the system, to be faulted in again by the next batch, until it has
# once seen a large block freed. That makes a batch of 64 proteins eight times slower. So show it
# one; the block is never touched.
np.empty(30 << 20, np.uint8)


@lru_cache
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


def steps(edges: Array, width: int, before: float, after: float, dtype: DTypeLike) -> Array:
    """The matrix whose row ``i`` is ``before`` up to column ``edges[i]``, then ``after``."""
    step = np.zeros(2 * width, dtype)
    if before:
        step[:width] = before
    if after:
        step[width:] = after
    return take_runs(step, width - edges, width)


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
