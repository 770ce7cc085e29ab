"""`Ragged`: rows of different lengths, end to end in one array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .runs import Array, Runs, copy_runs, highest, lengths_of, offsets_of, steps, take_runs


class Ragged:
    """Row ``i`` is ``ids[offsets[i] : offsets[i + 1]]``. A row is a view of ``ids``."""

    __slots__ = ("_lengths", "ids", "offsets")

    def __init__(self, ids: ArrayLike, offsets: ArrayLike) -> None:
        values, edges = np.ascontiguousarray(ids), np.asarray(offsets, np.int64)
        first, end = edges.item(0), edges.item(-1)
        if not 0 <= first <= end <= len(values):
            raise ValueError(f"Offsets from {first} to {end} do not fit {len(values)} ids.")
        self.ids: Array = values[first:end]
        self.offsets: Array = edges - first if first else edges
        self._lengths: Array | None = None

    @classmethod
    def from_lengths(cls, ids: Array, lengths: Array) -> Ragged:
        """Cut ``ids`` into consecutive rows."""
        return cls(ids, offsets_of(lengths))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]], dtype: DTypeLike = np.int64) -> Ragged:
        """Copy lists of ids."""
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), dtype), lengths_of(rows))

    @classmethod
    def gather(cls, data: Array, starts: Array, lengths: Array) -> Ragged:
        """Copy rows that lie anywhere in ``data``, and may overlap."""
        return cls.side_by_side([Runs(np.ascontiguousarray(data), starts, lengths)])

    @classmethod
    def side_by_side(cls, parts: Sequence[Ragged | Runs | int]) -> Ragged:
        """Join parts row by row. An int is one id for every row."""
        first, *others = (part for part in parts if not isinstance(part, int))
        dtype = first.ids.dtype
        if len(first.lengths) == 1:
            ids = np.concatenate([_only_row(part, dtype) for part in parts])
            return unchecked(ids, np.array([0, len(ids)]))
        constants = len(parts) - len(others) - 1
        offsets = offsets_of(sum((part.lengths for part in others), first.lengths + constants))
        ids, to = np.empty(offsets.item(-1), dtype), offsets[:-1]
        for part in parts:
            if isinstance(part, int):
                ids[to] = part
                to = to + 1
            else:
                copy_runs(ids, to, part.ids, part.starts, part.lengths)
                to = to + part.lengths
        return unchecked(ids, offsets)

    @classmethod
    def concatenate(cls, parts: Iterable[Ragged], size: int = 0) -> Ragged:
        """The rows of one or more parts, taken a part at a time. ``size`` guesses the total."""
        ids, used, offsets = None, 0, []
        for part in parts:
            end = used + len(part.ids)
            if ids is None:
                ids = np.empty(max(size, end), part.ids.dtype)
            elif end > len(ids):
                ids.resize(end + used // 8, refcheck=False)
            ids[used:end] = part.ids
            offsets.append(part.offsets[:-1] + used)
            used = end
        if ids is None:
            raise ValueError("There are no parts to concatenate.")
        if len(ids) > used + used // 8:
            ids.resize(used, refcheck=False)
        return unchecked(ids[:used], np.concatenate([*offsets, [used]]))

    @property
    def starts(self) -> Array:
        """Where each row starts in ``ids``."""
        return self.offsets[:-1]

    @property
    def lengths(self) -> Array:
        """How many ids each row has."""
        if self._lengths is None:
            self._lengths = self.offsets[1:] - self.offsets[:-1]
        return self._lengths

    @property
    def longest(self) -> int:
        """The length of the longest row."""
        lengths = self.lengths if self._lengths is None else self._lengths
        return lengths.item(lengths.argmax()) if len(lengths) else 0

    def highest(self) -> int:
        """The highest id, or 0 if there is none."""
        return highest(self.ids)

    def row_of(self, place: Any) -> Any:
        """The row that holds a place in ``ids``, or the rows of several."""
        return self.offsets.searchsorted(place, "right") - 1

    def with_ids(self, ids: Array) -> Ragged:
        """Rows of the same lengths, with other values."""
        return Ragged(ids, self.offsets)

    def sums(self) -> Array:
        """Each row's sum. For rows of booleans, how many are true."""
        sums, filled = np.zeros(len(self), np.int64), self.lengths > 0
        if filled.any():
            sums[filled] = np.add.reduceat(self.ids, self.starts[filled], dtype=np.int64)
        return sums

    def pad(self, width: int, value: int, left: bool = False) -> Array:
        """A matrix of the rows, none longer than ``width``, filled out with ``value``."""
        if self.ids.dtype.kind == "f":
            floats, bits = self.ids.dtype, f"i{self.ids.itemsize}"
            filler = np.array(value, floats).view(bits).item()
            return self.with_ids(self.ids.view(bits)).pad(width, filler, left).view(floats)
        # Take `width` items for every row, whatever they are, then blank those outside the row.
        # Blanking gives zeros, so `value` is made zero first and turned back last.
        ids, dtype = self.ids, self.ids.dtype
        ones = (1 << 8 * dtype.itemsize) - 1 if dtype.kind == "u" else -1
        data = np.empty(len(ids) + width, dtype)
        np.bitwise_xor(ids, value, data[width:] if left else data[: len(ids)])
        if left:
            matrix = take_runs(data, self.offsets[1:], width)
            matrix &= steps(width - self.lengths, width, 0, ones, dtype)
        else:
            matrix = take_runs(data, self.offsets[:-1], width)
            matrix &= steps(self.lengths, width, ones, 0, dtype)
        if value:
            matrix ^= value
        return matrix

    def tolist(self) -> list[list[int]]:
        """The rows as lists."""
        places = pairwise(self.offsets.tolist())
        if self.ids.dtype == np.uint8:  # bytes unpack faster than arrays do
            raw = self.ids.tobytes()
            return [[*raw[start:end]] for start, end in places]
        return [self.ids[start:end].tolist() for start, end in places]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, key: int) -> Array: ...
    @overload
    def __getitem__(self, key: slice) -> Ragged: ...
    def __getitem__(self, key: int | slice) -> Array | Ragged:
        chosen = range(len(self.offsets) - 1)[key]
        if isinstance(chosen, int):
            return self.ids[self.offsets.item(chosen) : self.offsets.item(chosen + 1)]
        if chosen.step == 1:
            return Ragged(self.ids, self.offsets[chosen.start : chosen.start + len(chosen) + 1])
        return Ragged.gather(self.ids, self.starts[key], self.lengths[key])

    def __iter__(self) -> Iterator[Array]:
        return (self.ids[start:end] for start, end in pairwise(self.offsets.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged, (self.ids, self.offsets)

    def __repr__(self) -> str:
        return f"<Ragged: {len(self)} rows, {len(self.ids)} {self.ids.dtype} ids>"


def unchecked(ids: Array, offsets: Array, lengths: Array | None = None) -> Ragged:
    """A `Ragged` of arrays that are known to fit each other, in a third of the time."""
    rows = Ragged.__new__(Ragged)
    rows.ids, rows.offsets, rows._lengths = ids, offsets, lengths
    return rows


def _only_row(part: Ragged | Runs | int, dtype: np.dtype[Any]) -> Array:
    if isinstance(part, int):
        return np.array([part], dtype)
    start = part.starts.item(0)
    return part.ids[start : start + part.lengths.item(0)]
