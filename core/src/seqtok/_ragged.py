"""`Ragged`: rows of different lengths in one array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from struct import pack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._runs import Array, copy_runs, steps, take_runs

__all__ = ["Array", "Ragged", "lengths_of", "spaced"]


def lengths_of(items: Sequence[Any]) -> Array:
    """``len`` of each item. Packing is a fifth quicker than ``np.fromiter``."""
    return np.frombuffer(pack(f"{len(items)}q", *map(len, items)), np.int64)


def spaced(lengths: Array, room: int) -> tuple[Array, int]:
    """Starts and total size for rows that have ``room`` before, between and after them."""
    ends = np.add.accumulate(lengths + room if room else lengths)
    return ends - lengths, (ends.item(-1) if len(ends) else 0) + room


class Ragged:
    """Row ``i`` is ``ids[offsets[i] : offsets[i + 1]]``.

    Inside, row ``i`` is ``lengths[i]`` items of ``data`` from ``starts[i]``, so cutting rows copies
    nothing. ``room`` items around every row are scratch, where special tokens are written in
    place. ``tight`` says that the rows are in order with exactly that room between them.
    """

    __slots__ = ("_flat", "data", "lengths", "room", "starts", "tight")

    def __init__(self, ids: ArrayLike, offsets: ArrayLike) -> None:
        edges = np.asarray(offsets, np.int64)
        self.data: Array = np.ascontiguousarray(ids)
        self.starts: Array = edges[:-1]
        self.lengths: Array = edges[1:] - self.starts
        self.room = 0
        self.tight = True
        whole = edges.item(0) == 0 and edges.item(-1) == len(self.data)
        self._flat: tuple[Array, Array] | None = (self.data, edges) if whole else None

    @classmethod
    def view(
        cls, data: Array, starts: Array, lengths: Array, room: int = 0, tight: bool = False
    ) -> Ragged:
        """Rows that lie anywhere in contiguous ``data``, and may overlap."""
        self = cls.__new__(cls)
        self.data, self.starts, self.lengths = data, starts, lengths
        self.room, self.tight, self._flat = room, tight, None
        return self

    @classmethod
    def from_lengths(cls, ids: Array, lengths: Array) -> Ragged:
        """Cut contiguous ``ids`` into consecutive rows."""
        return cls.view(ids, spaced(lengths, 0)[0], lengths, tight=True)

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]], dtype: DTypeLike = np.int64) -> Ragged:
        """Copy lists of ids."""
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), dtype), lengths_of(rows))

    @classmethod
    def concatenate(cls, parts: Iterable[Ragged], size: int = 0, room: int = 0) -> Ragged:
        """The rows of one or more parts, taken a part at a time. ``size`` guesses the total."""
        data, used, starts, lengths = None, 0, [], []
        for part in parts:
            as_is = part.tight and part.room == room and len(part)
            to, need = (part.starts, part._end() + room) if as_is else spaced(part.lengths, room)
            skip = to.item(0) - room if as_is else 0
            need -= skip
            if data is None:
                data = np.empty(max(size, need), part.data.dtype)
            elif used + need > len(data):
                data.resize(used + need + used // 8, refcheck=False)
            if as_is:
                data[used : used + need] = part.data[skip : skip + need]
            else:
                copy_runs(data[used : used + need], to, part.data, part.starts, part.lengths)
            starts.append(to + (used - skip))
            lengths.append(part.lengths)
            used += need - room
        if data is None:
            raise ValueError("There are no parts to concatenate.")
        if len(data) > used + used // 8 + room:
            data.resize(used + room, refcheck=False)
        return cls.view(data, np.concatenate(starts), np.concatenate(lengths), room, tight=True)

    @classmethod
    def side_by_side(cls, parts: Sequence[Ragged | int]) -> Ragged:
        """Join parts row by row. An int is one id for every row."""
        rows = [part for part in parts if isinstance(part, Ragged)]
        if len(rows[0].lengths) == 1:
            dtype = rows[0].data.dtype
            data = np.concatenate(
                [p[0] if isinstance(p, Ragged) else np.array([p], dtype) for p in parts]
            )
            return cls(data, [0, len(data)])
        lengths = sum((part.lengths for part in rows[1:]), rows[0].lengths + len(parts) - len(rows))
        starts, size = spaced(lengths, 0)
        data, to = np.empty(size, rows[0].data.dtype), starts
        for part in parts:
            if isinstance(part, Ragged):
                copy_runs(data, to, part.data, part.starts, part.lengths)
                to = to + part.lengths
            else:
                data[to] = part
                to = to + 1
        return cls.view(data, starts, lengths, tight=True)

    def _end(self) -> int:
        return int(self.starts.item(-1) + self.lengths.item(-1))

    def _flatten(self) -> tuple[Array, Array]:
        if self._flat is None:
            if len(self) != 1 and (self.room or not self.tight):
                # Close the gaps for good, so that writing to `ids` changes the rows.
                closed = self.copy()
                self.data, self.starts, self.room, self.tight = closed.data, closed.starts, 0, True
            first, end = (self.starts.item(0), self._end()) if len(self) else (0, 0)
            offsets = np.empty(len(self) + 1, np.int64)
            np.subtract(self.starts, first, out=offsets[:-1])
            offsets[-1] = end - first
            self._flat = self.data[first:end], offsets
        return self._flat

    @property
    def ids(self) -> Array:
        """Every row, end to end."""
        return self[0] if len(self.lengths) == 1 else self._flatten()[0]

    @property
    def offsets(self) -> Array:
        """Where each row starts in `ids`, and where the last one ends."""
        return self._flatten()[1]

    @property
    def longest(self) -> int:
        """The length of the longest row."""
        return int(self.lengths.item(self.lengths.argmax())) if len(self.lengths) else 0

    def highest(self) -> int:
        """The highest value in ``data``, between the rows too. 0 if there is none."""
        data = self.data
        if len(data) > 1 << 15:
            return int(data.max())
        return data.item(data.argmax()) if len(data) else 0  # slower an item, but quicker to start

    def sums(self) -> Array:
        """Each row's sum. For rows of booleans, how many are true."""
        sums, filled = np.zeros(len(self), np.int64), self.lengths > 0
        if filled.any():
            sums[filled] = np.add.reduceat(self.ids, self.offsets[:-1][filled], dtype=np.int64)
        return sums

    def copy(self) -> Ragged:
        """The same rows, end to end in a new array."""
        return self.side_by_side([self])

    def fill_room(self, value: int) -> None:
        """Set the scratch around tight rows."""
        if room := self.room:
            self.data[-room:] = value
            before = self.starts - room
            for i in range(room):
                self.data[i:][before] = value

    def surround(self, head: Sequence[int], tail: Sequence[int]) -> Ragged:
        """Put ids before and after every row, using up the room if there is enough."""
        size = len(head) + len(tail)
        if not size:
            return self
        if size > self.room:
            return self.side_by_side([*head, self, *tail])
        data, starts, lengths = self.data, self.starts - len(head), self.lengths + size
        for i, value in enumerate(head):
            data[starts + i if i else starts] = value
        for i, value in enumerate(tail):
            data[i:][self.starts + self.lengths] = value
        return self.view(data, starts, lengths, 0, self.tight and size == self.room)

    def pad(self, width: int, value: int, left: bool = False) -> Array:
        """A matrix of the rows, none longer than ``width``, filled out with ``value``."""
        # Take `width` items for every row, whatever they are, then blank those outside the row.
        dtype, size = self.data.dtype, len(self.data)
        ones = (1 << 8 * dtype.itemsize) - 1 if dtype.kind == "u" else -1
        data = self.data
        if value or left or not len(self) or self.starts.max() + width > size:
            data = np.empty(size + width, dtype)
            np.bitwise_xor(self.data, dtype.type(value), data[width:] if left else data[:size])
        if left:
            matrix = take_runs(data, self.starts + self.lengths, width)
            matrix &= steps(width - self.lengths, width, 0, ones, dtype)
        else:
            matrix = take_runs(data, self.starts, width)
            matrix &= steps(self.lengths, width, ones, 0, dtype)
        if value:
            matrix ^= value
        return matrix

    def tolist(self) -> list[list[int]]:
        """The rows as lists."""
        places = zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)
        if self.data.dtype == np.uint8:  # bytes unpack faster than arrays do
            raw = self.data.tobytes()
            return [[*raw[start:end]] for start, end in places]
        return [self.data[start:end].tolist() for start, end in places]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> Array:
        start = self.starts.item(row)
        return self.data[start : start + self.lengths.item(row)]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged, self._flatten()

    def __repr__(self) -> str:
        return f"<Ragged: {len(self)} rows, {self.lengths.sum()} {self.data.dtype} ids>"
