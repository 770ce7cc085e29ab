"""`ResidueMap`: which residues each token covers. All position arithmetic starts here."""

from __future__ import annotations

from collections.abc import Sized
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import seqtok
from seqtok import InvalidInputError, Ragged

Array = NDArray[Any]


class ResidueMap:
    """For rows of ids: token ``t`` of ``rows.ids`` covers residues ``starts[t]:ends[t]``.

    Residues are numbered from 0 through all the rows, and row ``i`` has ``firsts[i]:firsts[i+1]``.
    Specials, markers and separators cover none. Overlapping k-mers share theirs.
    """

    def __init__(self, spec: seqtok.Spec, rows: Ragged, widths: Array | None = None) -> None:
        self.spec, self.rows = spec, rows
        self.widths = _widths_by_id(spec, rows) if widths is None else widths

    @classmethod
    def of_texts(cls, tok: seqtok.Tokenizer, texts: Any, rows: Ragged) -> ResidueMap:
        """For the rows of these texts, which tell how wide a token such as a run of N is."""
        spec = tok.spec
        unsized = [spec.vocab[token] for token in spec.unsized]
        places = np.isin(rows.ids, unsized).nonzero()[0] if unsized else ()
        if texts is None or not len(places):
            return cls(spec, rows)
        sized = rows.ids.copy()
        sized[places] = spec.widths.argmax()
        widths = _widths_by_id(spec, rows.with_ids(sized)).astype(np.int64)
        prepared = prepared_texts(tok, texts, len(rows))
        starts, ends = tok.spans(texts)
        for place, row in zip(places, rows.row_of(places), strict=True):
            widths[place] = len("".join(prepared[row][starts[place] : ends[place]].split()))
        return cls(spec, rows, widths)

    @cached_property
    def is_one_to_one(self) -> bool:
        """Whether every token is one residue, so that the two numberings are the same."""
        return self.spec.k == 1 and np.count_nonzero(self.widths) == len(self.widths)

    @cached_property
    def advances(self) -> Array:
        """How many residues each token covers that the one before it does not."""
        if not self.spec.overlapping:
            return self.widths
        is_kmer = self.widths > 0
        follows_kmer = np.append(False, is_kmer)
        follows_kmer[self.rows.starts] = False
        advances: Array = np.where(follows_kmer[:-1], is_kmer, self.widths)
        return advances

    @cached_property
    def counts(self) -> Array:
        """How many residues each row has."""
        if self.is_one_to_one:
            return self.rows.lengths
        return self.rows.with_ids(self.advances).sums()

    @cached_property
    def firsts(self) -> Array:
        return np.append(0, self.counts.cumsum())

    @cached_property
    def ends(self) -> Array:
        return self.advances.cumsum(dtype=np.int64)

    @cached_property
    def starts(self) -> Array:
        starts: Array = self.ends - self.widths
        return starts

    @cached_property
    def cover(self) -> Array:
        """How many tokens lie over each residue."""
        size = self.firsts[-1] + 1
        opened, closed = (np.bincount(edges, minlength=size) for edges in (self.starts, self.ends))
        cover: Array = (opened - closed).cumsum()[:-1]
        return cover

    @cached_property
    def shares(self) -> Array:
        """How many residues each token speaks for, where those over one residue share it."""
        if not self.spec.overlapping:
            return self.widths
        total = np.append(0, (1 / self.cover).cumsum())
        shares: Array = total[self.ends] - total[self.starts]
        return shares

    def part(self, first: int, end: int) -> ResidueMap:
        """The map of the rows ``first:end``."""
        tokens = slice(self.rows.offsets[first], self.rows.offsets[end])
        return ResidueMap(self.spec, self.rows[first:end], self.widths[tokens])

    def residues_of(self, rows: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The residues, numbered within their row, that tokens ``starts:ends`` of ``rows`` hold."""
        if self.is_one_to_one or not len(self.widths):
            return starts, ends
        before, origins = self.rows.starts[rows], self.firsts[rows]
        first = self.starts.take(before + starts, mode="clip") - origins
        last = self.ends.take(before + ends - 1, mode="clip") - origins
        return np.where(starts < ends, first, 0), np.where(starts < ends, last, 0)


def prepared_texts(tok: seqtok.Tokenizer, given: Any, count: int) -> list[str]:
    """The strings that the tokenizer reads in an input that it makes ``count`` rows of."""
    is_batch = count != 1 or (isinstance(given, Sized) and len(given) == 1)
    return tok.preprocess(given if is_batch and not isinstance(given, (str, bytes)) else [given])


def trims_starts(spec: seqtok.Spec) -> bool:
    """Whether bases are dropped from a sequence's start, so that its ids do not tell positions."""
    return bool(spec.options.get("trim")) and spec.options.get("trim_side") == "left"


def refuse_trimmed_starts(spec: seqtok.Spec) -> None:
    if trims_starts(spec):
        raise seqtok.OptionError(
            "Trimming a sequence's start would move its positions. "
            "Get the tokenizer without trim=True, or with trim_side='right'."
        )


def _widths_by_id(spec: seqtok.Spec, rows: Ragged) -> Array:
    try:
        return spec.widths_of(rows.ids)
    except InvalidInputError as error:
        if error.position is not None:
            error.index, error.position = int(rows.row_of(error.position - 1)), None
        raise
