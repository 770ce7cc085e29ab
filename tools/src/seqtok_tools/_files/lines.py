"""Finds the lines of a chunk and moves them about, without making a string of any."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seqtok import Ragged, Texts

from .block import decoded

Array = NDArray[Any]


class Lines(NamedTuple):
    """Line ``i`` is ``data[starts[i] : ends[i]]``, and its line end runs up to ``nexts[i]``."""

    data: Array
    starts: Array
    ends: Array
    nexts: Array

    @classmethod
    def of(cls, chunk: bytes | bytearray) -> Lines:
        data = np.frombuffer(chunk, np.uint8)
        ends = (data == 10).nonzero()[0]
        edges = np.zeros(len(ends) + 1, np.int64)
        np.add(ends, 1, out=edges[1:])
        if b"\r" in chunk:
            ends -= (data[ends - 1] == 13) & (ends > edges[:-1])
        return cls(data, edges[:-1], ends, edges[1:])


def gather(data: Array, starts: Array, ends: Array) -> Array:
    """The stretches of ``data``, which are in order, end to end. Arrow does this quickest."""
    if not len(starts):
        return np.empty(0, np.uint8)
    edges = np.empty(2 * len(starts), np.int64)
    edges[::2], edges[1::2] = starts, ends
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    stretches = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    every_other = as_arrow(np.arange(0, len(edges), 2))
    taken = pc.take(stretches, every_other, boundscheck=False).buffers()[2]
    return np.frombuffer(taken, np.uint8)


def as_arrow(values: Array) -> Any:
    """Not ``pa.array``, which imports pandas."""
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def spaced_texts(data: Array, edges: Array, gap: int = 0) -> Texts:
    """Rows of bytes that are laid out as a `Texts` is, whatever is in their gaps."""
    for place in range(gap):
        data[place:][edges] = 0
    return Texts(data.data, edges, gap)


def first_words(data: Array, starts: Array, nexts: Array) -> Texts:
    """The first word of each line. These lines' ends are included in ``nexts``."""
    lines = Ragged.from_lengths(gather(data, starts, nexts), nexts - starts)
    blanks = (lines.ids <= 32).nonzero()[0]
    ends = blanks[blanks.searchsorted(lines.starts)]
    words = gather(lines.ids, lines.starts, ends)
    if (ends == lines.starts).any() or words.max(initial=0) > 127:
        return Texts.of([first_word(line.tobytes()) for line in lines])
    return Texts.from_bytes(Ragged.from_lengths(words, ends - lines.starts))


def first_word(line: bytes) -> str:
    """A header's id. The rest of the line is never used, so may be in any encoding."""
    word = (line.split() or [b""])[0]
    return (decoded(word, "an id").split() or [""])[0]
