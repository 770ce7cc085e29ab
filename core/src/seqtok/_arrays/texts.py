"""`Texts`: a batch of strings held in one buffer, so that it can be translated in one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, overload

import numpy as np
import stringzilla as sz

from .._template import NO_FRAME
from .ragged import Ragged
from .runs import Array, highest, lengths_of, offsets_of, steps, take_runs
from .spaced import Spaced


class Texts(Sequence[str]):
    """String ``i`` is the UTF-8 in ``buffer[edges[i] + gap : edges[i + 1]]``.

    ``buffer`` is an ASCII ``str`` or bytes-like. It has ``gap`` NULs before each string and after
    the last, where the table later writes special tokens.
    """

    _strings: Sequence[str] | None = None

    def __init__(self, buffer: Any, edges: Array, gap: int = 0) -> None:
        self.buffer, self.edges, self.gap = buffer, edges, gap

    @classmethod
    def of(cls, texts: Sequence[str], gap: int = 0) -> Texts:
        """Pack strings. A `Texts` is returned as it is."""
        if type(texts) is Texts:
            return texts
        if type(texts) is Rewritten:
            return texts.done
        between = "\0" * gap
        buffer: str | bytes = between.join(["", *texts, ""] if gap else texts)
        rows: Sequence[Any] = texts
        if not buffer.isascii():
            rows = [text.encode(errors="surrogatepass") for text in texts]
            buffer = between.encode().join([b"", *rows, b""])
        self = cls(buffer, offsets_of(lengths_of(rows) + gap), gap)
        self._strings = texts
        return self

    @classmethod
    def from_bytes(cls, rows: Ragged) -> Texts:
        """Read each row of a ``uint8`` `Ragged` as a string. Nothing is copied."""
        return cls(rows.ids.data, rows.offsets)

    @cached_property
    def starts(self) -> Array:
        """Where each string starts in ``buffer``."""
        return self.edges[:-1] + self.gap

    @cached_property
    def lengths(self) -> Array:
        """Each string's length in bytes."""
        return self.edges[1:] - self.starts

    def translate(self, table: bytes) -> Ragged:
        """Map every byte through a 256-byte table, into a new array."""
        return translated(self, table).framed(NO_FRAME)

    def rewrite(
        self, table: bytes, head: str = "", otherwise: Callable[[], Sequence[str]] | None = None
    ) -> Sequence[str]:
        """These texts with their bytes mapped through a table, and ``head`` before each.

        The work is put off, so that the table engine does it in the same pass as its own. With
        ``otherwise``, it is a guess: if the table gives a NUL, the texts are what that returns.
        """
        return Rewritten(self, table, head, otherwise)

    def heads(self, size: int) -> Array:
        """A matrix of each string's first ``size`` bytes, with NUL where it is shorter."""
        data, starts = self._array(), self.starts
        inside = int(starts.searchsorted(len(data) - size, "right"))
        matrix = take_runs(data, starts[:inside], size)
        if inside < len(starts):  # the last strings are followed by too few bytes
            first = starts.item(inside)
            rest = np.concatenate([data[first:], np.zeros(size, np.uint8)])
            matrix = np.concatenate([matrix, take_runs(rest, starts[inside:] - first, size)])
        if len(starts) and self.lengths.item(self.lengths.argmin()) < size:
            matrix &= steps(np.minimum(self.lengths, size), size, 255, 0, data.dtype)
        return matrix

    def as_bytes(self) -> Ragged:
        """The strings as UTF-8, to be read but not changed."""
        return Spaced(self._array(), self.edges, self.gap).framed(NO_FRAME)

    def select(self, chosen: Array) -> Texts:
        """The strings at these indices."""
        rows = Ragged.gather(self._array(), self.edges[chosen], self.lengths[chosen] + self.gap)
        buffer = rows.ids.tobytes() + bytes(self.gap)
        return Texts(buffer, rows.offsets, self.gap)

    def isascii(self) -> bool:
        """Whether bytes and characters are the same thing here."""
        return isinstance(self.buffer, str) or highest(self._array()) < 128

    def _array(self) -> Array:
        buffer = self.buffer
        return np.frombuffer(buffer.encode() if isinstance(buffer, str) else buffer, np.uint8)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @overload
    def __getitem__(self, key: int) -> str: ...
    @overload
    def __getitem__(self, key: slice) -> Texts: ...
    def __getitem__(self, key: int | slice) -> str | Texts:
        chosen = range(len(self))[key]
        if isinstance(chosen, int):
            if self._strings is not None:
                return self._strings[chosen]
            return self._read(self.edges.item(chosen), self.edges.item(chosen + 1))
        if chosen.step != 1:
            return self.select(np.array(chosen, np.int64))
        edges = self.edges[chosen.start : chosen.start + len(chosen) + 1]
        first, end = edges.item(0), edges.item(-1) + self.gap
        return Texts(self.buffer[first:end], edges - first, self.gap)

    def __iter__(self) -> Iterator[str]:
        if self._strings is not None:
            return iter(self._strings)
        return (self._read(edge, end) for edge, end in pairwise(self.edges.tolist()))

    def _read(self, edge: int, end: int) -> str:
        raw = self.buffer[edge + self.gap : end]
        return raw if isinstance(raw, str) else str(raw, "utf-8", "replace")

    def __reduce__(self) -> tuple[Any, ...]:
        buffer = self.buffer if isinstance(self.buffer, str) else bytes(self.buffer)
        return Texts, (buffer, self.edges, self.gap)


def translated(texts: Texts, table: bytes) -> Spaced:
    """Every byte of ``texts`` through a table, gaps included."""
    data = np.empty(len(texts.buffer), np.uint8)
    sz.translate(texts.buffer, table, out=data)
    return Spaced(data, texts.edges, texts.gap)


class Rewritten(Sequence[str]):
    """What `Texts.rewrite` gives: the work to do, and the result for whoever reads the strings."""

    def __init__(
        self, source: Texts, table: bytes, head: str, otherwise: Callable[[], Sequence[str]] | None
    ) -> None:
        self.source, self.table, self.head, self._otherwise = source, table, head, otherwise

    @cached_property
    def done(self) -> Texts:
        rows = translated(self.source, self.table).runs()
        result = Ragged.side_by_side([*self.head.encode(), rows])
        if self._otherwise and not result.ids.all():
            del rows, result
            return Texts.of(self._otherwise())
        return Texts.from_bytes(result)

    def settled(self) -> Sequence[str]:
        """The same texts, but no longer a guess. They may still be put off."""
        if self._otherwise is None:
            return self.done
        expected = bytes(byte for byte in range(256) if self.table[byte])
        is_wrong = sz.find_first_not_of(self.source.buffer, expected) >= 0
        return self._otherwise() if is_wrong and not self.source.gap else self.done

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, key: Any) -> Any:
        return self.done[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.done)
