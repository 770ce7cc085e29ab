"""Cuts rows to a length: from either side, at random, or into overflowing windows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._errors import InvalidInputError, OptionError
from ._options import Options
from ._ragged import Array, Ragged
from ._spec import Spec


class Cut(NamedTuple):
    """New rows: ``lengths`` ids from ``skips`` into the old ``rows`` (``None``: one from each)."""

    rows: Array | None
    skips: Array
    lengths: Array

    def apply(self, ids: Ragged) -> Ragged:
        if self.rows is None:
            return Ragged.view(ids.data, ids.starts + self.skips, self.lengths, ids.room)
        return Ragged.view(ids.data, ids.starts[self.rows] + self.skips, self.lengths)


def plan(spec: Spec, sides: list[Ragged], budget: int, options: Options) -> list[Cut]:
    """How to cut one or two sides so that each row has at most ``budget`` ids in all."""
    if budget < 0:
        raise OptionError(f"max_length={options.limit} leaves no room for the special tokens.")
    kept = _shares([side.lengths for side in sides], budget, options.truncation)
    if options.overflow:
        return _overflow(spec, sides, kept, options)
    rng = np.random.default_rng(options.seed) if options.crop == "random" else None
    cuts = []
    for side, lengths in zip(sides, kept, strict=True):
        excess = side.lengths - lengths
        if rng is None:
            skips = excess if options.crop == "left" else excess * 0
        elif spec.aligned:
            skips = rng.integers(excess[:1] + 1).repeat(len(excess))
        else:
            skips = rng.integers(excess + 1)
        cuts.append(Cut(None, skips, lengths))
    return cuts


def _shares(lengths: list[Array], budget: int, strategy: str) -> list[Array]:
    if len(lengths) == 1:
        if strategy == "only_second":
            raise OptionError("truncation='only_second' needs a pair.")
        return [np.minimum(lengths[0], budget)]
    a, b = lengths
    if strategy == "longest_first":
        half = (budget + (a > b)) // 2  # an odd id goes to the longer, as in tokenizers
        first = np.minimum(a, np.maximum(half, budget - b))
        return [first, np.minimum(b, budget - first)]
    cut, whole = (a, b) if strategy == "only_first" else (b, a)
    kept = np.minimum(cut, budget - whole)
    if (lost := (kept < cut) & (kept < 1)).any():
        problem = f"truncation={strategy!r} cannot make this pair fit. Use 'longest_first'."
        raise InvalidInputError(problem, index=int(lost.argmax()))
    return [kept, b] if strategy == "only_first" else [a, kept]


def _overflow(spec: Spec, sides: list[Ragged], kept: list[Array], options: Options) -> list[Cut]:
    if len(sides) == 2 and options.truncation == "longest_first":
        raise OptionError("Overflowing pairs need truncation='only_first' or 'only_second'.")
    moving = int(options.truncation == "only_second")
    total, size = sides[moving].lengths, kept[moving]
    step = size - options.stride - bool(spec.markers)  # a marker takes each window's first place
    if ((total > size) & (step < 1)).any():
        raise OptionError(f"stride={options.stride} leaves no room for new tokens in a window.")
    step = np.maximum(step, 1)
    counts = 1 - (size - total) // step
    rows = np.arange(len(total)).repeat(counts)
    skips = (np.arange(len(rows)) - (counts.cumsum() - counts)[rows]) * step[rows]
    lengths = np.minimum(size[rows], total[rows] - skips)
    if options.crop == "left":
        skips = total[rows] - skips - lengths
    cuts = [Cut(rows, rows * 0, side.lengths[rows]) for side in sides]
    cuts[moving] = Cut(rows, skips, lengths)
    return cuts


def keep_markers(spec: Spec, ids: Ragged, cut: Cut) -> tuple[Cut, Array, Array]:
    """Find the rows of a cut that lose the marker in force, which must replace their first id.

    Returns the cut, those rows, and their markers. Where a marker of the row's own comes second,
    the cut is moved up to it instead.
    """
    is_marker = np.zeros(len(spec.tokens), bool)
    is_marker[[spec.vocab[marker] for marker in spec.markers]] = True
    rows = ((cut.skips > 0) & (cut.lengths > 1)).nonzero()[0]
    first = cut.apply(ids).starts[rows]
    places = np.append(-1, is_marker.take(ids.data, mode="clip").nonzero()[0])
    latest = places[places.searchsorted(first, "right") - 1]
    lost = (latest >= first - cut.skips[rows]) & (latest < first)
    moved = np.zeros_like(cut.skips)
    moved[rows] = lost & is_marker[ids.data[first + 1]]
    lost &= moved[rows] == 0
    return Cut(cut.rows, cut.skips + moved, cut.lengths - moved), rows[lost], ids.data[latest[lost]]
