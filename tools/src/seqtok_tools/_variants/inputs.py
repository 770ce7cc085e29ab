"""`Inputs`: the distinct rows that a scan needs the model for. They are remembered, not kept."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from xxhash import xxh3_128_digest

import seqtok
from seqtok import Ragged

from .._model.arrays import rows_of
from .._model.masking import masked_ids
from .._positions import Array
from .edits import Edits


def origins_of(variants: Array, mutant: bool) -> Array:
    """One number for a variant and for which of its two rows is meant."""
    origins: Array = 2 * variants + mutant
    return origins


class Inputs:
    """Each is one of a variant's two rows, its origin, with some of its tokens masked."""

    def __init__(self, spec: seqtok.Spec, edits: Edits) -> None:
        self._spec, self._edits = spec, edits
        self._numbers: dict[bytes, int] = {}
        self._origins, self._lengths = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        self._hidden = [no_masks(0)]

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, rows: Ragged, origins: Array, hidden: Ragged | None = None) -> Array:
        """The number of each row's input. ``hidden`` lists the tokens to mask in each."""
        hidden = no_masks(len(rows)) if hidden is None else hidden
        known, count = self._numbers, len(self)
        digests = (xxh3_128_digest(row.data) for row in self._masked(rows, hidden))
        numbers = np.array([known.setdefault(digest, len(known)) for digest in digests], np.int64)
        distinct, firsts = np.unique(numbers, return_index=True)
        new = firsts[distinct >= count]
        self._origins.append(origins[new])
        self._lengths.append(rows.lengths[new])
        self._hidden.append(rows_of(hidden, new))
        return numbers

    @cached_property
    def _masks(self) -> Array:
        return masked_ids(self._spec)

    def _masked(self, rows: Ragged, hidden: Ragged) -> Ragged:
        if not len(hidden.ids):
            return rows
        ids, places = rows.ids.copy(), rows.starts.repeat(hidden.lengths) + hidden.ids
        ids[places] = self._masks[ids[places]]
        return rows.with_ids(ids)

    # What follows is for when all have been added.

    @cached_property
    def lengths(self) -> Array:
        return np.concatenate(self._lengths)

    @cached_property
    def origins(self) -> Array:
        return np.concatenate(self._origins)

    @cached_property
    def _all_hidden(self) -> Ragged:
        return Ragged.concatenate(self._hidden)

    def rows(self, numbers: Array) -> Ragged:
        """Build some inputs again."""
        variants, is_mutant = np.divmod(self.origins[numbers], 2)
        variants, places = np.unique(variants, return_inverse=True)
        wild, mutant, _ = self._edits.pairs(variants)
        both = Ragged.concatenate([wild, mutant])
        rows = rows_of(both, places + len(variants) * is_mutant)
        return self._masked(rows, rows_of(self._all_hidden, numbers))


def no_masks(count: int) -> Ragged:
    return Ragged(np.empty(0, np.int64), np.zeros(count + 1))
