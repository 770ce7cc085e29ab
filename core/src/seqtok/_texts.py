"""`Texts`: a batch of strings held in one buffer, so that it can be translated in one pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, overload

import numpy as np
import stringzilla as sz

from ._ragged import Array, Ragged, lengths_of, spaced

# Large batches go through in pieces that stay in cache, and that are small beside the result.
_PIECE_BYTES = 1 << 19


class Texts(Sequence[str]):
    """A sequence of strings, as UTF-8 rows of ``buffer`` with ``room`` spare bytes around each.

    ``buffer`` is an ASCII ``str`` or bytes-like. ``starts`` and ``lengths`` count bytes.
    """

    __slots__ = ("_strings", "buffer", "lengths", "room", "starts")

    def __init__(self, buffer: Any, starts: Array, lengths: Array, room: int = 0) -> None:
        self.buffer, self.starts, self.lengths, self.room = buffer, starts, lengths, room
        self._strings: Sequence[str] | None = None

    @classmethod
    def of(cls, texts: Sequence[str], room: int = 0, lengths: Array | None = None) -> Texts:
        """Pack strings. A `Texts` is returned as it is."""
        if type(texts) is Texts:
            return texts
        buffer: str | bytes = ("\n" * room).join(["", *texts, ""] if room else texts)
        if not buffer.isascii():
            encoded = [text.encode(errors="surrogatepass") for text in texts]
            buffer, lengths = (b"\n" * room).join([b"", *encoded, b""]), lengths_of(encoded)
        elif lengths is None:
            lengths = lengths_of(texts)
        self = cls(buffer, spaced(lengths, room)[0], lengths, room)
        self._strings = texts
        return self

    @classmethod
    def from_bytes(cls, rows: Ragged) -> Texts:
        """Read each row of a ``uint8`` `Ragged` as a string. Nothing is copied if it is tight."""
        rows = rows if rows.tight and len(rows) else rows.copy()
        whole = cls(rows.data.data, rows.starts, rows.lengths, rows.room)
        return whole[:] if len(rows) else whole

    def translate(self, table: bytes, head: bytes = b"") -> Ragged:
        """Map every byte through a 256-byte table into a new array. ``head`` starts each row."""
        alone = len(head) if len(self.lengths) == 1 and not self.room else 0
        data = np.empty(len(self.buffer) + alone, np.uint8)
        sz.translate(self.buffer, table, out=data[alone:] if alone else data)
        if alone:  # a genome is too large to copy again
            data.data[:alone] = head
            return Ragged.view(data, self.starts, self.lengths + alone, 0, True)
        rows = Ragged.view(data, self.starts, self.lengths, self.room, True)
        return rows.surround(head, ()) if head else rows

    def heads(self, size: int) -> Array:
        """A matrix of each row's first ``size`` bytes, with NUL where it is shorter."""
        data = self.as_bytes().data
        if len(self) == 1:
            data = data[: self.starts.item(0) + size]
        return Ragged.view(data, self.starts, np.minimum(self.lengths, size)).pad(size, 0)

    def as_bytes(self) -> Ragged:
        """The rows as UTF-8, to be read but not changed."""
        raw = self.buffer.encode() if isinstance(self.buffer, str) else self.buffer
        data = np.frombuffer(raw, np.uint8)
        return Ragged.view(data, self.starts, self.lengths, tight=not self.room)

    def isascii(self) -> bool:
        """Whether bytes and characters are the same thing here."""
        return isinstance(self.buffer, str) or bool(self.as_bytes().data.max(initial=0) < 128)

    def __len__(self) -> int:
        return len(self.lengths)

    @overload
    def __getitem__(self, key: int) -> str: ...
    @overload
    def __getitem__(self, key: slice) -> Texts: ...
    def __getitem__(self, key: int | slice) -> str | Texts:
        if isinstance(key, slice):
            starts, lengths = self.starts[key], self.lengths[key]
            if key.step not in (None, 1) or not len(starts):
                return Texts.of(list(self)[key], self.room)
            first = starts.item(0) - self.room
            buffer = self.buffer[first : starts.item(-1) + lengths.item(-1) + self.room]
            return Texts(buffer, starts - first, lengths, self.room)
        if self._strings is not None:
            return self._strings[key]
        return self._read(self.starts.item(key), self.lengths.item(key))

    def __iter__(self) -> Iterator[str]:
        if self._strings is not None:
            return iter(self._strings)
        return map(self._read, self.starts.tolist(), self.lengths.tolist())

    def _read(self, start: int, length: int) -> str:
        raw = self.buffer[start : start + length]
        return raw if isinstance(raw, str) else str(raw, "utf-8", "replace")

    def __reduce__(self) -> tuple[Any, ...]:
        buffer = self.buffer if isinstance(self.buffer, str) else bytes(self.buffer)
        return Texts, (buffer, self.starts, self.lengths, self.room)


def pieces(texts: Sequence[str], room: int) -> tuple[int, Iterator[tuple[int, Texts]] | Texts]:
    """A batch's size in bytes, and the batch: packed whole, or as (first index, piece) pairs."""
    lengths = texts.lengths if type(texts) is Texts else lengths_of(texts)
    size = int(np.add.reduce(lengths)) + room * (len(lengths) + 1)
    if size <= _PIECE_BYTES or len(lengths) == 1:
        return size, Texts.of(texts, room, lengths)
    cuts = np.add.accumulate(lengths).searchsorted(np.arange(0, size, _PIECE_BYTES), "right")
    edges = pairwise(sorted({0, *cuts.tolist(), len(lengths)}))
    return size, ((a, Texts.of(texts[a:b], room, lengths[a:b])) for a, b in edges)
