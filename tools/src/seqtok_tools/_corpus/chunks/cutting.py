"""`Cutter`: where to cut a few rows, so that each piece fits on both strands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import seqtok
from seqtok import OptionError, Ragged

from ..._positions import Array
from .strands import Strands

_MOST_TOKENS = 1 << 30  # so that no product of two lengths overflows


class Cuts(NamedTuple):
    """Piece ``i`` is ``ids[firsts[i]:lasts[i]]``, and has ``reverse[i]`` ids on the other strand.

    That count leaves out the template and the marker. It is 0 if the strand is never read.
    """

    firsts: Array
    lasts: Array
    reverse: Array


class Cutter:
    """Cuts rows that have no template into pieces that will have at most ``size`` ids."""

    def __init__(
        self, spec: seqtok.Spec, size: int, strands: Strands | None, max_unknown: float | None
    ) -> None:
        self.spec, self.strands, self._max_unknown = spec, strands, max_unknown
        self._size = size
        self.room = min(size - size % spec.pad_multiple - spec.single.size, _MOST_TOKENS)
        self._step = self.room - bool(spec.markers)  # later pieces repeat the marker in force
        if self._step < 1:
            padded = f", padded to a multiple of {spec.pad_multiple}" * (spec.pad_multiple > 1)
            raise OptionError(f"size={size} leaves no room for residues in {spec.name}{padded}.")
        self.is_marker: Array = np.zeros(len(spec.tokens), bool)
        self.is_marker[[spec.vocab[marker] for marker in spec.markers]] = True
        self._unknowns = _unknown_residues(spec)

    def cut(self, rows: Ragged, continued: bool) -> Cuts:
        """Pieces that cover the rows, in order. ``continued`` rows begin within a record."""
        opening = self._step if continued else self.room
        if not self.spec.has_subwords or self.strands is None:
            firsts, lasts = self._evenly(rows, opening)
            reverse = self._reverse_lengths(rows.ids, firsts, lasts)
            if reverse.max(initial=0) <= self._step or self._keeps_lengths:
                return Cuts(firsts, lasts, reverse)
        return self._one_by_one(rows, opening)

    @property
    def _keeps_lengths(self) -> bool:
        return self.strands is not None and self.strands.keeps_lengths

    def _evenly(self, rows: Ragged, opening: int) -> tuple[Array, Array]:
        later = -(np.minimum(opening - rows.lengths, 0) // self._step)
        counts = later + (rows.lengths > 0)
        row = np.arange(len(rows)).repeat(counts)
        number = np.arange(len(row)) - (counts.cumsum() - counts)[row]
        lasts = np.minimum(opening + number * self._step, rows.lengths[row]) + rows.starts[row]
        return np.append(0, lasts)[:-1], lasts

    def _one_by_one(self, rows: Ragged, opening: int) -> Cuts:
        """Each round tries the next piece of every row, and shortens those that do not fit."""
        found = [Cuts(*np.empty((3, 0), np.int64))]
        firsts, ends, sizes = rows.starts, rows.offsets[1:], np.full(len(rows), opening)
        while (is_open := firsts < ends).any():
            firsts, ends, sizes = firsts[is_open], ends[is_open], sizes[is_open]
            lasts = np.minimum(firsts + sizes, ends)
            reverse = self._reverse_lengths(rows.ids, firsts, lasts)
            fits = reverse <= self._step
            found.append(Cuts(firsts[fits], lasts[fits], reverse[fits]))
            if (lasts - firsts == 1)[~fits].any():
                raise OptionError(
                    f"size={self._size} is too small for the reverse complement of one token."
                )
            shorter = np.maximum((lasts - firsts) * self._step // np.maximum(reverse, 1), 1)
            firsts, sizes = np.where(fits, lasts, firsts), np.where(fits, self._step, shorter)
        cuts = Cuts(*map(np.concatenate, zip(*found, strict=True)))
        order = cuts.firsts.argsort()
        return Cuts(*(column[order] for column in cuts))

    def _reverse_lengths(self, ids: Array, firsts: Array, lasts: Array) -> Array:
        lengths: Array = np.zeros(len(firsts), np.int64)
        if self.strands is None:
            return lengths
        firsts = self.after_marker(ids, firsts)
        if self.strands.keeps_lengths:
            lengths[:] = lasts - firsts
            return lengths
        pieces = Ragged.gather(ids, firsts, lasts - firsts)
        is_read = self.is_kept(pieces) & (_totals(self.strands.is_opaque, pieces) == 0)
        if is_read.any():
            read = Ragged.gather(ids, firsts[is_read], pieces.lengths[is_read])
            lengths[is_read] = self.strands.reverse(read).lengths
        return lengths

    def after_marker(self, ids: Array, firsts: Array) -> Array:
        """Where pieces start, once a marker that opens them is set aside."""
        after: Array = firsts + self.is_marker.take(ids[firsts])
        return after

    def is_kept(self, pieces: Ragged) -> Array:
        """Whether each piece has few enough unknown residues."""
        if self._max_unknown is None:
            return np.ones(len(pieces), bool)
        residues = np.maximum(_totals(self.spec.widths, pieces), 1)
        return _totals(self._unknowns, pieces) / residues <= self._max_unknown


def _totals(by_id: Array, rows: Ragged) -> Array:
    return rows.with_ids(by_id.take(rows.ids)).sums()


def _unknown_residues(spec: seqtok.Spec) -> Array:
    """How many of each id's residues are unknown. For the unknown token, all are."""
    letters = {family.unknown for family in spec.residues}
    if len(letters) == 1:
        letters |= {letter.lower() for letter in letters}
    spelt = zip(map(spec.spell, spec.tokens), spec.widths.tolist(), strict=True)
    counts = np.array([sum(map(text[:width].count, letters)) for text, width in spelt])
    unknown = [spec.specials["unk"]] if "unk" in spec.specials else []
    masks = [spec.specials["mask"]] if "mask" in spec.specials else []
    counts[[spec.vocab[token] for token in masks]] = 0
    whole = [spec.vocab[token] for token in (*unknown, *spec.unsized)]
    counts[whole] = spec.widths[whole]
    return counts.astype(spec.widths.dtype)
