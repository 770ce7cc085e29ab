"""Reads files with one sequence, or one text, a line. Their ids count from 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from seqtok import Texts

from .block import Block, Dialect
from .lines import Lines, gather


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytearray]:
    """The same bytes, cut only at line ends."""
    pending = bytearray()
    for chunk in chain(chunks, [b"\n"]):
        cut = chunk.rfind(b"\n") + 1
        pending += memoryview(chunk)[: cut or None]
        if cut:
            yield pending
            pending = bytearray(chunk[cut:])


def numbers(first: int, count: int) -> Texts:
    return Texts.of([str(number) for number in range(first + 1, first + count + 1)])


def read_lines(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Block]:
    count = 0
    for chunk in whole_lines(chunks):
        texts = _filled_lines(chunk, b"" if dialect.free_text else dialect.comments)
        if len(texts):
            yield Block(texts, partial(numbers, count, len(texts)))
            count += len(texts)


def _filled_lines(chunk: bytearray, comments: bytes) -> Texts:
    data, starts, ends, _ = Lines.of(chunk)
    firsts = data[starts]
    kept = (ends > starts) & ~np.isin(firsts, list(comments))
    for line in (kept & (firsts <= ord(" "))).nonzero()[0].tolist():  # indented, or blank
        kept[line] = chunk[starts[line] : ends[line]].lstrip()[:1] not in comments
    starts, ends = starts[kept], ends[kept]
    return Texts(gather(data, starts, ends).data, np.append(0, np.add.accumulate(ends - starts)))
