"""`Spaced`: rows with scratch room between them, so that special tokens are written in place."""

from __future__ import annotations

import numpy as np

from .._template import Frame
from .ragged import Ragged, unchecked
from .runs import Array, Runs


class Spaced:
    """Row ``i`` is ``data[edges[i] + gap : edges[i + 1]]``. A gap follows the last row too."""

    __slots__ = ("data", "edges", "gap")

    def __init__(self, data: Array, edges: Array, gap: int) -> None:
        self.data, self.edges, self.gap = data, edges, gap

    @classmethod
    def spread(cls, rows: Ragged | Runs, gap: int, value: int) -> Spaced:
        """A copy of rows, with ``value`` in the gaps."""
        spread = Ragged.side_by_side([*[value] * gap, rows])
        return cls(np.append(spread.ids, np.full(gap, value, rows.ids.dtype)), spread.offsets, gap)

    def runs(self) -> Runs:
        starts = self.edges[:-1] + self.gap
        return Runs(self.data, starts, self.edges[1:] - starts)

    def fill_gaps(self, value: int) -> None:
        for place in range(self.gap):
            self.data[place:][self.edges] = value

    def framed(self, frame: Frame) -> Ragged:
        """The rows inside ``frame``. If it is as large as a gap, this uses up ``data``."""
        if frame.size == self.gap:
            return in_frame(self.data, self.edges, frame)
        return Ragged.side_by_side([*frame.head, self.runs(), *frame.tail])


def in_frame(data: Array, edges: Array, frame: Frame, lengths: Array | None = None) -> Ragged:
    """The rows of a `Spaced` whose gaps are the size of ``frame``, which is written into them."""
    head, tail, _ = frame
    rest = None
    for value in tail + head:
        rest = data if rest is None else rest[1:]
        rest[edges] = value
    return unchecked(data[len(tail) : len(data) - len(head)], edges, lengths)
