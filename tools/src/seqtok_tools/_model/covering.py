"""`Covering`: the windows of some rows of ids, and the way back from them to residues."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import IGNORED, Ragged

from .._positions import ResidueMap
from .arrays import Array, at_least_single, copied, in_type_of, joined, like, rows_of, zeros
from .residues import expand
from .running import Batcher


class Shape(NamedTuple):
    """How many of a sequence's tokens a window holds, and how far apart two windows start."""

    body: int
    step: int

    @classmethod
    def of(cls, spec: seqtok.Spec, size: int, overlap: int) -> Shape:
        body = size - spec.single.size
        own = body - bool(spec.markers)  # a marker takes the place of a window's first token
        if not 0 <= overlap < own:
            raise seqtok.OptionError(
                f"A window of {size} tokens holds {own} of the sequence, so overlap "
                f"must be from 0 to {own - 1}, not {overlap}."
            )
        return cls(body, own - overlap)


class Layout(NamedTuple):
    """For each window: its sequence, and the tokens of that sequence which it holds."""

    sequence: Array
    starts: Array
    ends: Array

    @classmethod
    def covering(cls, lengths: Array, shape: Shape) -> Layout:
        """The last window of a sequence moves back, so that it is full."""
        counts = 1 - np.minimum(shape.body - lengths, 0) // shape.step
        sequence = np.arange(len(lengths)).repeat(counts)
        number = np.arange(len(sequence)) - (counts.cumsum() - counts)[sequence]
        ends = np.minimum(shape.body + number * shape.step, lengths[sequence])
        return cls(sequence, np.maximum(ends - shape.body, 0), ends)

    def owned(self, spoken_for: int) -> Array:
        """The tokens for which each window has most context: where two overlap, they split it.

        The first ``spoken_for`` places of a window may hold something else.
        """
        bounds = np.stack([self.starts, self.ends], 1)
        later = (self.sequence[1:] == self.sequence[:-1]).nonzero()[0] + 1
        middles = (self.starts[later] + spoken_for + self.ends[later - 1]) // 2
        bounds[later, 0] = bounds[later - 1, 1] = middles
        return bounds


class Covering:
    """``bodies`` are the windows' ids without the template, and ``labels`` go with them."""

    def __init__(
        self, batcher: Batcher, positions: ResidueMap, shape: Shape, labels: Array | None = None
    ) -> None:
        self._batcher, self.positions = batcher, positions
        spec, rows = batcher.spec, positions.rows
        self.layout = layout = Layout.covering(rows.lengths, shape)
        self.bodies = batcher.tok.collate_flat(
            rows, pieces=layout, add_special_tokens=False, verbose=False
        )
        # A body's last token is its sequence's token `ends - 1`, whatever came before it.
        self._firsts = layout.ends - self.bodies.lengths
        self.owned = layout.owned(bool(spec.markers))
        self.labels = None if labels is None else self._labels_of_bodies(labels)

    def _labels_of_bodies(self, labels: Array) -> Ragged:
        places = self.positions.rows.starts[self.layout.sequence] + self._firsts
        own = Ragged.gather(labels, places, self.bodies.lengths)
        own.ids[own.starts[self._repeats_marker()]] = IGNORED
        return own

    def _repeats_marker(self) -> Array:
        """Which bodies have a marker in place of the token that they start at."""
        rows, filled = self.positions.rows, (self.bodies.lengths > 0).nonzero()[0]
        places = rows.starts[self.layout.sequence[filled]] + self._firsts[filled]
        repeats = np.zeros(len(self.bodies), bool)
        repeats[filled] = self.bodies.ids[self.bodies.starts[filled]] != rows.ids[places]
        return repeats

    def residues(self) -> tuple[Array, Array]:
        """The residues of its sequence at which each window starts and ends."""
        starts = self._firsts + self._repeats_marker()
        return self.positions.residues_of(self.layout.sequence, starts, self.layout.ends)

    def groups(self, max_tokens: int | None) -> Iterator[Array]:
        """The windows of each batch. Those of an alignment go together, whatever their size."""
        if not self._batcher.spec.aligned:
            return self._batcher.groups(self.bodies.lengths, max_tokens)
        starts = self.layout.starts
        return ((starts == start).nonzero()[0] for start in np.unique(starts))

    def batch(self, windows: Array, **options: Any) -> seqtok.Batch:
        labels = None if self.labels is None else rows_of(self.labels, windows).ids
        return self._batcher(rows_of(self.bodies, windows), labels, **options)

    def owned_outputs(self, windows: Array, outputs: Any) -> Iterator[tuple[int, Any]]:
        """Each window of a batch, and the rows of the batch's outputs for the tokens it owns."""
        columns = self._batcher.first_columns(self.bodies.lengths[windows], outputs.shape[1])
        bounds = self.owned[windows] + (columns - self._firsts[windows])[:, None]
        for window, row, (start, end) in zip(
            windows.tolist(), outputs, bounds.tolist(), strict=True
        ):
            yield window, row[start:end]

    def stitched(self, owned: Iterable[tuple[int, Any]], copy: bool = False) -> list[Any]:
        """For each sequence, one row a residue. Without ``copy``, they may be views."""
        parts: list[Any] = [None] * len(self.bodies)
        for window, rows in owned:
            parts[window] = copied(rows) if copy else rows
        positions, sequences = self.positions, []
        firsts = self.layout.sequence.searchsorted(range(len(positions.rows) + 1)).tolist()
        for index, (first, end) in enumerate(pairwise(firsts)):
            rows, parts[first:end] = joined(parts[first:end]), [None] * (end - first)
            sequences.append(
                rows if positions.is_one_to_one else expand(positions.part(index, index + 1), rows)
            )
        return sequences

    def pooled(self, owned: Iterable[tuple[int, Any]]) -> Any:
        """The mean of what `stitched` gives for each sequence. Only the sums are kept."""
        positions, sums = self.positions, None
        places = self.owned + positions.rows.starts[self.layout.sequence, None]
        for window, rows in owned:
            values = at_least_single(rows)
            if not positions.is_one_to_one:
                shares = positions.shares[slice(*places[window])].astype(np.float32)
                values = values * like(shares.reshape(-1, *[1] * (rows.ndim - 1)), rows)
            total = values.sum(0)
            if sums is None:
                sums = zeros((len(positions.rows), *rows.shape[1:]), values)
            sums[self.layout.sequence[window]] += total
        assert sums is not None  # every sequence has a window
        sums /= like(positions.counts.clip(1).reshape(-1, *[1] * (sums.ndim - 1)), sums)
        return in_type_of(sums, rows)
