"""Chooses the records to hold out: those whose tokens have the lowest hashes."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from seqtok import OptionError, Ragged

from .._files.lines import Array
from .arguments import as_share, as_whole

_MOST_PASSED = 10_000  # groups of duplicates, in the search for ones that still fit


def held_out(blocks: Iterable[Ragged], count: int, fraction: float, seed: int) -> Array:
    """For each of ``count`` rows, whether it is on the validation side."""
    fraction, seed = as_share("fraction", fraction), as_whole("seed", seed)
    if fraction in (0, 1):
        raise OptionError(f"fraction={fraction:g} would leave one side empty.")
    hashes = _hashes(blocks, count, seed)
    ranked = np.sort(hashes)
    if not count or ranked[0] == ranked[-1]:
        raise OptionError(
            f"A split needs two different sequences, and there is {'only one' if count else 'none'}"
            f" among these {count:,} records. Identical sequences stay on the same side."
        )
    wanted = min(max(round(fraction * count), 1), count - 1)
    is_held_out = np.zeros(count, bool)
    for ranks in _ranks_to_take(ranked, wanted):
        is_held_out |= (ranked[ranks[0]] <= hashes) & (hashes <= ranked[ranks[-1]])
    return is_held_out


def _hashes(blocks: Iterable[Ragged], count: int, seed: int) -> Array:
    hashes, done = np.empty(count, np.uint64), 0
    for rows in blocks:
        data, places = rows.ids.data, pairwise(rows.offsets.tolist())
        hashes[done : done + len(rows)] = [xxh3_64_intdigest(data[a:b], seed) for a, b in places]
        done += len(rows)
    return hashes


def _ranks_to_take(ranked: Array, wanted: int) -> list[range]:
    """Whole groups of equal hashes from the lowest up, passing over each that is too large."""
    taken: list[range] = []
    passed: list[range] = []
    at, missing = 0, wanted
    while missing and at < len(ranked) and len(passed) < _MOST_PASSED:
        too_large = _group_at(ranked, at + missing)
        taken.append(range(at, too_large.start))
        passed.append(too_large)
        at, missing = too_large.stop, missing - len(taken[-1])

    smallest = min(filter(None, passed), key=len)
    excess = len(smallest) - missing
    is_nearer = excess < missing and wanted + excess < len(ranked)
    if is_nearer or missing == wanted:
        taken.append(smallest)
    return [ranks for ranks in taken if ranks]


def _group_at(ranked: Array, rank: int) -> range:
    """The ranks that share this one's hash. Past the last rank, an empty range at the end."""
    if rank >= len(ranked):
        return range(len(ranked), len(ranked))
    return range(ranked.searchsorted(ranked[rank]), ranked.searchsorted(ranked[rank], "right"))
