"""`Windows`: which bases of the reference stand around each allele, and the two sequences."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from seqtok import Ragged

from ..._positions import Array
from .calls import Calls
from .reference import LONGEST_CONTIG, Reference

SECTION_BASES = 1 << 20


class Windows:
    """The longer allele has ``flank`` bases on each side, or as many as the contig has.

    The shorter one makes up the difference on its right, and then on its left. If the whole contig
    is too little for that, the longer one gives up bases, on its right and then on its left.
    """

    def __init__(self, calls: Calls, reference: Reference, contigs: Array, flank: int) -> None:
        self.reference, self.contigs = reference, contigs
        self.starts, self._alts = calls.starts, calls.alts
        self.ref_sizes, self.alt_sizes = calls.refs.lengths, calls.alts.lengths
        longer = np.maximum(self.ref_sizes, self.alt_sizes)
        shorter = np.minimum(self.ref_sizes, self.alt_sizes)
        before, after = self.starts, reference.lengths[contigs] - self.starts - self.ref_sizes
        flank = min(flank, LONGEST_CONTIG)
        left, right = np.minimum(before, flank), np.minimum(after, flank)

        self.widths: Array = np.minimum(left + longer + right, before + shorter + after)
        self.holds_alleles: Array = self.widths >= longer
        self.wild_lefts, self.mutant_lefts = (
            np.clip(left, self.widths - size - after, self.widths - size)
            for size in (self.ref_sizes, self.alt_sizes)
        )
        """How many bases come before the allele."""

    def sections(self, chosen: Array) -> Iterator[Array]:
        """These alleles in the reference's order, a bounded number of bases at a time."""
        ordered = chosen[np.lexsort((self.starts[chosen], self.contigs[chosen]))]
        section_of = self.widths[ordered].cumsum() // SECTION_BASES
        parts = np.split(ordered, np.flatnonzero(np.diff(section_of)) + 1)
        return (part for part in parts if len(part))

    def spans(self, chosen: Array) -> tuple[Array, Array]:
        """The part of its contig that an allele's two windows are made from."""
        starts, wild, mutant = (
            a[chosen] for a in (self.starts, self.wild_lefts, self.mutant_lefts)
        )
        lost = self.ref_sizes[chosen] - self.alt_sizes[chosen]
        ends = starts + self.widths[chosen] + np.maximum(-wild, lost - mutant)
        return starts - np.maximum(wild, mutant), ends

    def read(self, chosen: Array) -> tuple[Array, Array]:
        """Bases that hold these alleles' spans, and where each REF starts in them."""
        starts, ends = self.spans(chosen)
        bases, places = self.reference.read(self.contigs[chosen], starts, ends)
        return bases, places + self.starts[chosen] - starts

    def sequences(self, chosen: Array) -> tuple[Ragged, Ragged]:
        """The bases of the wild types, and of the mutants."""
        bases, places = self.read(chosen)
        widths, lefts, sizes = (a[chosen] for a in (self.widths, self.mutant_lefts, self.alt_sizes))
        firsts = places - self.wild_lefts[chosen]
        wild = Ragged.gather(bases, firsts, widths)
        # A mutant is three runs of the reference, of which the second only makes room for ALT.
        starts = [places - lefts, firsts, places + self.ref_sizes[chosen]]
        lengths = [lefts, sizes, widths - lefts - sizes]
        mutant = Ragged.gather(bases, np.ravel(starts, "F"), np.ravel(lengths, "F")).ids
        alts = self._alts.ids[places_in(self._alts.starts[chosen], sizes)]
        mutant[places_in(wild.starts + lefts, sizes)] = alts
        return wild, wild.with_ids(mutant)


def places_in(starts: Array, sizes: Array) -> Array:
    """Every place in some short runs, one run after another."""
    places: Array = (starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())
    return places
