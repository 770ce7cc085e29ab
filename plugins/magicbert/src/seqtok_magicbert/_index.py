"""Looks up many exact names at once.

A dict must hash each freshly parsed string by itself, which takes twice as long as this. What is
missed here, such as a long name, the caller looks up one by one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqtok import Ragged

_KEY_BYTES, _SLOT_BITS = 32, 20
_MULTIPLIERS = np.random.PCG64(0).random_raw(_KEY_BYTES // 8) | 1


def _keys(lines: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each line's first bytes, with its line end so that a prefix never matches, and its slot."""
    data = np.frombuffer(lines.encode(errors="surrogatepass"), np.uint8)
    edges = np.append(0, (data == 10).nonzero()[0] + 1)
    rows = Ragged.view(data, edges[:-1], np.minimum(edges[1:] - edges[:-1], _KEY_BYTES))
    keys = rows.pad(_KEY_BYTES, 0).view(np.uint64)
    return keys, (keys @ _MULTIPLIERS >> 64 - _SLOT_BITS).view(np.int64)


class NameIndex:
    def __init__(self, tokens: Sequence[str]) -> None:
        fits = [len(token.encode()) < _KEY_BYTES and "\n" not in token for token in tokens]
        lines = "".join(f"{token * fit}\n" for token, fit in zip(tokens, fits, strict=True))
        self._keys, slots = _keys(lines)
        self._keys[np.logical_not(fits)] = 0  # which no line's key is
        self._ids = np.zeros(1 << _SLOT_BITS, np.min_scalar_type(len(tokens)))
        self._ids[slots] = np.arange(len(tokens))

    def look_up(self, decks: Sequence[Sequence[Any]], count: int) -> NDArray[Any] | None:
        """The id of each of the ``count`` names, or -1. ``None`` if they are not plain lines."""
        try:
            keys, slots = _keys("\n".join([*map("\n".join, filter(None, decks)), ""]))
        except TypeError:
            return None
        if len(keys) != count:
            return None
        ids = self._ids.take(slots).astype(np.int32)
        ids[(self._keys.take(ids, 0) != keys).view(np.uint32).ravel() != 0] = -1
        return ids
