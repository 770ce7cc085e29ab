"""`Texts`: a batch of strings held in one buffer, so that it can be translated in one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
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

    filler = "\n"
    """What the room is filled with, if `of` packed the strings."""
    _strings: Sequence[str] | None = None

    def __init__(self, buffer: Any, starts: Array, lengths: Array, room: int = 0) -> None:
        self.buffer, self.starts, self.lengths, self.room = buffer, starts, lengths, room

    @classmethod
    def of(
        cls, texts: Sequence[str], room: int = 0, filler: str = "\n", lengths: Array | None = None
    ) -> Texts:
        """Pack strings. A `Texts` is returned as it is."""
        if type(texts) is not list and isinstance(texts, Texts):
            return texts
        gap = filler * room
        buffer: str | bytes = gap.join(["", *texts, ""] if room else texts)
        if not buffer.isascii():
            encoded = [text.encode(errors="surrogatepass") for text in texts]
            buffer, lengths = gap.encode().join([b"", *encoded, b""]), lengths_of(encoded)
        elif lengths is None:
            lengths = lengths_of(texts)
        self = Texts(buffer, spaced(lengths, room)[0], lengths, room)
        self._strings, self.filler = texts, filler
        return self

    @classmethod
    def from_bytes(cls, rows: Ragged) -> Texts:
        """Read each row of a ``uint8`` `Ragged` as a string. Nothing is copied if it is tight."""
        rows = rows if rows.tight and len(rows) else rows.copy()
        whole = cls(rows.data.data, rows.starts, rows.lengths, rows.room)
        return whole[:] if len(rows) else whole

    def translate(self, table: bytes, read_head: Callable[[str], bytes] | None = None) -> Ragged:
        """Map every byte through a 256-byte table, into a new array.

        ``read_head`` gives the codes of a head that `rewrite` added, in place of the table.
        """
        data = np.empty(len(self.buffer), np.uint8)
        sz.translate(self.buffer, table, out=data)
        return Ragged.view(data, self.starts, self.lengths, self.room, True)

    def rewrite(self, table: bytes, head: str = "") -> Texts:
        """These texts with their bytes mapped through a table, and ``head`` before each.

        The work is put off, so that an encoder does it in the same pass as its own.
        """
        return _Rewritten(self, table, head)

    def heads(self, size: int) -> Array:
        """A matrix of each row's first ``size`` bytes, with NUL where it is shorter."""
        data = self.as_bytes().data
        return Ragged.view(data, self.starts, np.minimum(self.lengths, size)).pad(size, 0)

    def as_bytes(self) -> Ragged:
        """The rows as UTF-8, to be read but not changed."""
        raw = self.buffer.encode() if isinstance(self.buffer, str) else self.buffer
        data = np.frombuffer(raw, np.uint8)
        return Ragged.view(data, self.starts, self.lengths, tight=not self.room)

    def isascii(self) -> bool:
        """Whether bytes and characters are the same thing here."""
        return isinstance(self.buffer, str) or self.as_bytes().highest() < 128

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


class _Rewritten(Texts):
    def __init__(self, source: Texts, table: bytes, head: str) -> None:
        self._source, self._table, self._head = source, table, head
        self.room = 0 if head else source.room

    def translate(self, table: bytes, read_head: Callable[[str], bytes] | None = None) -> Ragged:
        source, both = self._source, self._table.translate(table)
        head = read_head(self._head) if read_head else self._head.encode().translate(table)
        if not head:
            return source.translate(both)
        if len(source) > 1 or source.room:
            return Ragged.side_by_side([*head, source.translate(both)])
        data = np.empty(len(head) + len(source.buffer), np.uint8)  # a genome: do not copy it again
        data.data[: len(head)] = head
        sz.translate(source.buffer, both, out=data[len(head) :])
        return Ragged(data, [0, len(data)])

    def __getattr__(self, name: str) -> Any:
        if name not in ("buffer", "starts", "lengths"):
            raise AttributeError(name)
        rows = self.translate(bytes(range(256)))
        self.buffer, self.starts, self.lengths = rows.data.data, rows.starts, rows.lengths
        return getattr(self, name)

    def __len__(self) -> int:
        return len(self._source)


def pieces(
    texts: Sequence[str], room: int, filler: str
) -> Texts | tuple[int, Iterator[tuple[int, Texts]]]:
    """A batch packed whole or, if it is large, its size and its (first index, piece) pairs."""
    lengths = texts.lengths if type(texts) is Texts else lengths_of(texts)
    count = len(lengths)
    if count == 1 or count * lengths.item(lengths.argmax()) <= _PIECE_BYTES:
        return Texts.of(texts, room, filler, lengths)
    ends = np.add.accumulate(lengths)
    size = ends.item(-1) + room * (count + 1)
    cuts = ends.searchsorted(
        np.arange(_PIECE_BYTES, size - _PIECE_BYTES // 4, _PIECE_BYTES), "right"
    )
    if not len(cuts):
        return Texts.of(texts, room, filler, lengths)
    edges = pairwise(sorted({0, *cuts.tolist(), count}))
    return size, ((a, Texts.of(texts[a:b], room, filler, lengths[a:b])) for a, b in edges)
