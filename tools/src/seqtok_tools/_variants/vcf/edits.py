"""`VcfEdits`: a VCF's alleles, checked once, whose windows are read when they are asked for."""

from __future__ import annotations

from os import PathLike

import numpy as np

from ..._model.running import Batcher
from ..._positions import Array
from ..edits import Pairs
from .bases import check_bases
from .calls import Calls
from .encoding import Encoding
from .faults import Faults
from .reference import Reference
from .sites import check_alleles, placed
from .tokens import TokenCheck
from .windows import SECTION_BASES, Windows


class VcfEdits:
    """The `Edits` of a VCF. ``indices`` are its rows, which the alleles of one row share."""

    def __init__(
        self,
        batcher: Batcher,
        vcf: str | PathLike[str],
        fasta: str | PathLike[str],
        flank: int,
        strand: str,
        skip_invalid: bool,
    ) -> None:
        calls, reference = Calls(vcf), Reference(fasta)
        faults = Faults(calls)
        check_alleles(calls, faults)
        self._windows = Windows(calls, reference, placed(calls, reference, faults), flank)
        is_ambiguous = check_bases(calls, self._windows, faults)
        self._encoding = Encoding(batcher.tok, strand)
        tokens = TokenCheck(batcher, self._encoding, self._windows)
        tokens.run(calls, is_ambiguous, faults)
        if not skip_invalid:
            faults.raise_first()

        self._kept = kept = faults.sound()
        self.skipped = faults.by_name()
        self.names = [calls.names[i] for i in kept.tolist()] if self.skipped else calls.names
        self.indices: Array = calls.rows[kept]
        self.is_substitution: Array = (calls.refs.lengths == calls.alts.lengths)[kept]
        self.longest = int(tokens.lengths[kept].max(initial=0))
        self._section_rows = SECTION_BASES // self._windows.widths[kept].max(initial=1)
        self._section = 0, self._built(kept[:0])

    def pairs(self, chosen: Array) -> Pairs:
        """The rows of these variants, which may be in any order and may repeat."""
        # Batches that come in order are cut from a section, which is quicker to build in one go.
        first, section = self._section
        size, end = len(chosen), first + len(section.wild)
        if not 0 < size < self._section_rows or (np.diff(chosen) != 1).any():
            return self._built(self._kept[chosen])
        start = chosen.item(0)
        if not first <= start <= end - size:
            if start not in (0, end):
                return self._built(self._kept[chosen])
            first, ahead = start, self._section_rows // size * size
            section = self._built(self._kept[first : first + ahead])
            section.wild.ids.flags.writeable = section.mutant.ids.flags.writeable = False
            self._section = first, section
        part = slice(start - first, start - first + size)
        return Pairs(section.wild[part], section.mutant[part])

    def _built(self, alleles: Array) -> Pairs:
        wild, mutant = self._windows.sequences(alleles)
        return Pairs(self._encoding(wild), self._encoding(mutant))

    def residues(self) -> tuple[Array, Array]:
        """Where each wild-type window starts and ends on its contig's forward strand, from 0."""
        starts = (self._windows.starts - self._windows.wild_lefts)[self._kept]
        return starts, starts + self._windows.widths[self._kept]
