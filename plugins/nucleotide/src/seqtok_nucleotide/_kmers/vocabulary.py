"""Finds a spec's k-mers. A k-mer's rank is its bases, at two bits each, read as one number."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

import seqtok

Array = NDArray[Any]
MAX_K = 12
_AT_ONCE = 1 << 17  # so that the work stays in cache


def has_single_bases(spec: seqtok.Spec) -> bool:
    """Whether bases that make no whole k-mer have tokens of their own."""
    singles = {token.upper() for token in spec.tokens if len(token) == 1}
    return spec.k > 1 and not spec.overlapping and singles >= set("ACG")


class Kmers:
    """``bases`` are in the order of their codes."""

    def __init__(self, spec: seqtok.Spec) -> None:
        self.k, self._dtype = spec.k, np.dtype(spec.dtype)
        found = [t for t in spec.tokens if len(t) == spec.k and not t.upper().strip("ACGTU")]
        if spec.kind not in ("dna", "rna") or not found or spec.k > MAX_K:
            raise ValueError(
                f"kmers needs kind 'dna' or 'rna', and tokens of k bases, k to {MAX_K}"
            )
        # In the vocabulary's own order, ids are usually just ranks plus a constant.
        self.bases = "".join(dict.fromkeys("".join(token[::-1] for token in found)))
        if len(self.bases) != 4:
            raise ValueError(f"kmers needs tokens of four bases in one case, not {self.bases!r}")
        kmers = map("".join, product(self.bases, repeat=spec.k))
        ids = [spec.vocab.get(kmer, spec.id_of("unk")) for kmer in kmers]
        if None in ids:
            raise ValueError("kmers needs a token for every k-mer, or an unknown token")
        self.ids = np.array(ids, spec.dtype)
        """The id of each rank."""
        self._in_order = bool((np.diff(self.ids.astype(np.int64)) == 1).all())

    def ids_along(self, codes: Array, step: int, unknown: int | None = None) -> Array:
        """The id of the k-mer at every ``step``-th code: ``unknown`` if it holds no base."""
        ids = np.empty(max((len(codes) - self.k) // step + 1, 0), self._dtype)
        for at in range(0, len(ids), _AT_ONCE):
            out = ids[at : at + _AT_ONCE]
            part = codes[at * step : (at + len(out) - 1) * step + self.k]
            if self._in_order:
                _ranks(part, self.k, step, out)
                out += self.ids[0]
            else:
                self.ids.take(_ranks(part, self.k, step), out=out, mode="wrap")
            if unknown is not None and part.max() > 3:
                out[_ranks((part > 3).view(np.uint8), self.k, step) > 0] = unknown
        return ids


def look_up(table: Array, codes: Array) -> Array:
    """``table[codes]``, without NumPy's copy of all the codes at eight bytes each."""
    values = np.empty(len(codes), table.dtype)
    for at in range(0, len(codes), _AT_ONCE):
        table.take(codes[at : at + _AT_ONCE], out=values[at : at + _AT_ONCE], mode="wrap")
    return values


def _rolling(codes: Array, most: int) -> dict[int, Array]:
    """For sizes up to four, which fit a byte: the number that so many codes make, at each place."""
    numbers = {1: codes}
    if most >= 2:
        numbers[2] = codes[:-1] * 4
        numbers[2] += codes[1:]
    if most >= 4:
        numbers[4] = numbers[2][:-2] * 16
        numbers[4] += numbers[2][2:]
    return numbers


def _ranks(codes: Array, k: int, step: int, out: Array | None = None) -> Array:
    """The rank of the k-mer at every ``step``-th place."""
    numbers, count = _rolling(codes, k), (len(codes) - k) // step + 1
    ranks = np.empty(count, np.min_scalar_type(4**k - 1)) if out is None else out
    done = max(numbers)
    ranks[:] = numbers[done][::step][:count]
    while done < k:
        size = max(size for size in numbers if size <= k - done)
        ranks *= 4**size
        ranks += numbers[size][done::step][:count]
        done += size
    return ranks
