"""Reads files with one sequence, or one text, a line. Their ids count from 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from seqtok import Texts

from .block import Block, Dialect, FileError
from .lines import Lines, gather, sequences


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
        texts = _texts(chunk, count) if dialect.free_text else _sequences(chunk, dialect)
        if len(texts):
            yield Block(texts, partial(numbers, count, len(texts)))
            count += len(texts)


def _texts(chunk: bytearray, first: int) -> list[str]:
    try:
        return [line.rstrip("\r") for line in chunk.decode().split("\n") if line.strip()]
    except UnicodeDecodeError as error:
        index = first + sum(map(bool, map(bytearray.strip, chunk[: error.start].split(b"\n")[:-1])))
        raise FileError("this is not UTF-8 text. Save the file as UTF-8.", index=index) from error


def _sequences(chunk: bytearray, dialect: Dialect) -> Texts:
    data, starts, ends, _ = Lines.of(chunk)
    texts = sequences(gather(data, starts, ends), np.append(0, np.add.accumulate(ends - starts)))
    kept = (texts.lengths > 0) & ~np.isin(texts.heads(1).ravel(), list(dialect.comments))
    return texts if kept.all() else texts.select(kept.nonzero()[0])
