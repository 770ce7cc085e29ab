"""`Reference`: reads spans of a FASTA, and keeps nothing of it but its index."""

from __future__ import annotations

import os
from os import PathLike
from threading import Lock
from typing import Any

import numpy as np

from seqtok import Ragged, Texts

from ..._files.block import FileError
from ..._positions import Array
from .htslib import local, quiet_pysam
from .index import index_of

LONGEST_CONTIG = 1 << 38
_WORTH_SKIPPING = 1024  # fewer bases than this between two spans cost less than a second fetch
_UPPER = bytes(range(256)).upper()


class Reference:
    """It can be pickled, and used by threads and forked processes."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.shown, self._path = os.fspath(path), local(path)
        self._stamp = self._current_stamp()
        self._index = index_of(self._path)
        contigs = self._index.contigs()
        self.names = [contig.name for contig in contigs]
        self.lengths: Array = np.array([contig.length for contig in contigs], np.int64)
        self._opened: dict[int, tuple[Any, Lock]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": {}}

    def read(self, contigs: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Upper-case bases that hold all these spans, and where each span starts in them."""
        if not len(contigs):
            return np.empty(0, np.uint8), starts
        shifts = contigs * (2 * LONGEST_CONTIG)
        order = np.argsort(shifts + starts, kind="stable")
        firsts = (shifts + starts)[order]
        reach = np.maximum.accumulate((shifts + ends)[order])
        is_apart = np.append(True, firsts[1:] > reach[:-1] + _WORTH_SKIPPING)
        leaders = is_apart.nonzero()[0]
        sizes = reach[np.append(leaders[1:], len(order)) - 1] - firsts[leaders]
        bases = self._fetch(contigs[order[leaders]], starts[order[leaders]], sizes)
        places = np.empty_like(firsts)
        places[order] = firsts + (bases.starts - firsts[leaders])[is_apart.cumsum() - 1]
        return bases.ids, places

    def _fetch(self, contigs: Array, starts: Array, sizes: Array) -> Ragged:
        if self._current_stamp() != self._stamp:
            raise FileError(f"{self.shown}: the reference has changed. Call vcf_variants again.")
        if os.getpid() not in self._opened:  # a fork would share the place in the file
            self._opened = {os.getpid(): (self._index.open(self._path), Lock())}
        fasta, lock = self._opened[os.getpid()]
        names = map(self.names.__getitem__, contigs.tolist())
        try:
            with lock, quiet_pysam():
                text = "".join(map(fasta.fetch, names, starts.tolist(), (starts + sizes).tolist()))
            edges = np.append(0, sizes.cumsum())
            if not text.isascii() or len(text) != edges[-1]:
                raise ValueError("it holds something other than bases")
        except (OSError, ValueError) as error:
            raise FileError(f"{self.shown}: the reference is corrupt ({error}).") from error
        return Texts(text, edges).translate(_UPPER)

    def _current_stamp(self) -> tuple[int, int]:
        status = os.stat(self._path)
        return status.st_size, status.st_mtime_ns
