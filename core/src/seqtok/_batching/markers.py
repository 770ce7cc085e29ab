"""Markers: tokens that stay in force until the next, so that a piece of a row must repeat one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._spec import Spec


class Openings(NamedTuple):
    """For each row, whether a marker is to go before it. ``ids`` are those markers."""

    wanted: Array
    ids: Array

    def before(self, rows: Ragged, blank: int | None) -> Ragged:
        """``rows`` with the markers or, if they are not ids but go with them, with ``blank``."""
        values = self.ids if blank is None else np.full(len(self.ids), blank, rows.ids.dtype)
        return Ragged.side_by_side([Ragged.from_lengths(values, self.wanted), rows])


class Markers:
    """Where the markers of some rows are."""

    def __init__(self, spec: Spec, rows: Ragged) -> None:
        self._rows, self._default = rows, spec.vocab[spec.markers[0]]
        self._is_marker = np.zeros(len(rows.ids) + 1, bool)  # one more, for an empty last row
        for marker in spec.markers:
            self._is_marker[:-1] |= rows.ids == spec.vocab[marker]
        self._places = self._is_marker.nonzero()[0]

    def first(self) -> Array:
        """The place in each row of its first marker, or its length if it has none."""
        starts, end = self._rows.starts, len(self._rows.ids)
        following = np.append(self._places, end)[self._places.searchsorted(starts)]
        return np.minimum(following - starts, self._rows.lengths)  # type: ignore[no-any-return]

    def missing(self) -> Openings:
        """The default marker, for the rows that do not start with one."""
        wanted = (self._rows.lengths > 0) & ~self._is_marker[self._rows.starts]
        return Openings(wanted, np.full(wanted.sum(), self._default, self._rows.ids.dtype))

    def lost(self, rows: Array, skips: Array, lengths: Array) -> tuple[Array, Openings]:
        """Which pieces of rows give up their first token, and the markers that take its place.

        A piece whose second token is a marker needs no other, and just starts there.
        """
        firsts = self._rows.starts[rows] + skips
        latest = np.append(-1, self._places)[self._places.searchsorted(firsts, "right")]
        lost = (lengths > 1) & (firsts - skips <= latest) & (latest < firsts)
        wanted = lost & ~self._is_marker.take(firsts + 1, mode="clip")
        return lost, Openings(wanted, self._rows.ids[latest[wanted]])
