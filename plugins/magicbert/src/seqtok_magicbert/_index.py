"""Looks up many exact names at once.

A dict must hash each freshly parsed string by itself, which takes twice as long as this. What is
missed here, such as a long name, the caller looks up one by one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqtok import Texts

_KEY_BYTES, _SLOT_BITS = 32, 18
_AT_ONCE = 1 << 13  # names, so that their keys stay in cache
_MULTIPLIERS = np.random.PCG64(0).random_raw(_KEY_BYTES // 8) | 1


def _keys(lines: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each line's first bytes, with its line end so that a prefix never matches, and its hash."""
    raw = lines.encode(errors="surrogatepass")
    data = np.frombuffer(raw + bytes(_KEY_BYTES + len(raw) % 2), np.uint8)
    # NumPy finds true values faster when there are more of them, so look two bytes at a time.
    ends = data == 10
    pairs = (ends.view("<u2") != 0).nonzero()[0]
    found = ends.view("<u2").take(pairs)
    if found.max(initial=0) > 0x100:  # an empty name has put two line ends in one pair
        edges = np.append(0, ends.nonzero()[0] + 1)
    else:
        edges = np.append(0, 2 * pairs + (found >> 8) + 1)
    rows = Texts(data.data, edges)
    keys = rows.heads(_KEY_BYTES).view(np.uint64)
    return keys, keys @ _MULTIPLIERS


def _slots(hashes: NDArray[Any], attempt: int) -> Any:
    return (hashes << attempt * _SLOT_BITS >> 64 - _SLOT_BITS).view(np.int64)


class NameIndex:
    """Two hash tables. The second holds the names that lost their slot in the first."""

    def __init__(self, tokens: Sequence[str]) -> None:
        fits = [0 < len(token.encode()) < _KEY_BYTES and "\n" not in token for token in tokens]
        lines = "".join(f"{t if fit else '?'}\n" for t, fit in zip(tokens, fits, strict=True))
        self._keys, hashes = _keys(lines)
        self._keys[np.logical_not(fits)] = 0  # which no line's key is
        self._tables = np.zeros((2, 1 << _SLOT_BITS), np.min_scalar_type(len(tokens)))
        waiting = np.arange(len(tokens))
        for attempt, table in enumerate(self._tables):
            slots = _slots(hashes[waiting], attempt)
            table[slots] = waiting
            waiting = waiting[table[slots] != waiting]

    def _probe(self, keys: NDArray[Any], hashes: NDArray[Any], attempt: int) -> Any:
        ids = self._tables[attempt].take(_slots(hashes, attempt)).astype(np.int32)
        ids[(self._keys.take(ids, 0) != keys).view(np.uint32).ravel() != 0] = -1
        return ids

    def look_up(self, decks: Sequence[Sequence[Any]], count: int) -> Any:
        """The id of each of the ``count`` names, or -1. ``None`` if they are not plain lines."""
        step = len(decks) * _AT_ONCE // count + 1
        try:
            parts = [self._look_up(decks[at : at + step]) for at in range(0, len(decks), step)]
        except TypeError:  # a name is not a str
            return None
        ids = np.concatenate(parts)
        return ids if len(ids) == count else None

    def _look_up(self, decks: Sequence[Sequence[str]]) -> Any:
        keys, hashes = _keys("\n".join([*map("\n".join, filter(None, decks)), ""]))
        ids = self._probe(keys, hashes, 0)
        missed = (ids < 0).nonzero()[0]
        ids[missed] = self._probe(keys.take(missed, 0), hashes.take(missed), 1)
        return ids
