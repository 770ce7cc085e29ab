"""Reads FASTQ. A record ends when its quality is as long as its sequence, so it may be wrapped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from . import block
from .block import Block, Dialect, FileError, too_long
from .lines import Lines, first_word, first_words, gather, spaced_texts


def read_fastq(chunks: Iterable[bytes], dialect: Dialect, preamble: int = 0) -> Iterator[Block]:
    """``preamble`` is the number of bytes of other text before the first record."""
    count, waiting, size, wanted = 0, [], 0, preamble
    for chunk in chain(chunks, [None]):
        waiting.append(b"\n\n" if chunk is None else chunk)
        size += len(waiting[-1])
        if chunk is not None and size < wanted:
            continue
        text, preamble = b"".join(waiting)[preamble:], 0
        found, used = _four_lines_each(text, dialect.room)
        if found:
            yield found
            count += len(found.inputs)
        found, rest = _line_by_line(text[used:], count, dialect, last=chunk is None)
        if found:
            yield found
            count += len(found.inputs)
        if len(rest) > block.MAX_HEADER and b"\n" not in rest[: block.MAX_HEADER]:
            raise too_long("its header", block.MAX_HEADER, count)
        if len(rest) > 2 * block.MAX_RECORD:
            raise too_long("it", block.MAX_RECORD, count)
        # A long record is looked at again only when twice as much of it has come.
        waiting, size, wanted = [rest], len(rest), 2 * len(rest)


def _four_lines_each(text: bytes, room: int) -> tuple[Block | None, int]:
    """The records up to the first that is not four plain lines, and the bytes that they take."""
    data, starts, ends, nexts = Lines.of(text)
    whole = len(starts) // 4 * 4
    lengths, firsts = (ends - starts)[:whole], data[starts[:whole]]
    plain = (firsts[::4] == 64) & (firsts[2::4] == 43) & (lengths[1::4] == lengths[3::4])
    plain &= (firsts[1::4] >= 65) | (lengths[1::4] == 0)
    count = len(plain) if plain.all() else int(plain.argmin())
    if not count:
        return None, 0
    lengths = lengths[1::4][:count]
    stops = ends[1::4][:count].copy()
    stops[-1] += room
    joined = gather(data, starts[1::4][:count] - room, stops)
    rows = spaced_texts(joined, np.append(0, np.add.accumulate(lengths + room)), room)
    ids = partial(first_words, data, starts[::4][:count] + 1, nexts[::4][:count])
    return Block(rows, ids), int(nexts[4 * count - 1])


def _line_by_line(
    text: bytes, first: int, dialect: Dialect, last: bool
) -> tuple[Block | None, bytes]:
    """Records of any shape, and the text of the unfinished one after them."""
    lines = text.split(b"\n")
    names: list[str] = []
    rows: list[str] = []
    pieces: list[bytes] = []
    missing: int | None = None  # quality still to come, once the "+" line has been seen
    name, begun = None, 0

    def fault(problem: str) -> FileError:
        error = FileError(problem, index=first + len(rows))
        error.record = name
        return error

    for number, raw in enumerate(lines[:-1]):
        line = raw.strip()
        if name is None:
            if line.startswith(b"@"):
                name = first_word(line[1:])
            elif line and line[0] not in dialect.comments:
                raise fault(f"{line[:30]!r} stands where a FASTQ header should.")
        elif missing is not None:
            missing -= len(line.replace(b" ", b""))
        elif line.startswith(b"+"):
            missing = sum(map(len, pieces))
        elif line.startswith(b"@"):
            raise fault("it has no '+' line and no quality.")
        elif line and line[0] not in dialect.comments:
            pieces.append(b"".join(line.split()))
        if missing is not None and missing < 0:
            raise fault("its quality and its sequence differ in length.")
        if missing == 0 and name is not None:
            names.append(name)
            rows.append(b"".join(pieces).decode(errors="replace"))
            name, pieces, missing = None, [], None
        if name is None:
            begun = number + 1
    if last and name is not None:
        raise fault("the file ends before this record does.")
    return Block.of(names, rows) if rows else None, b"\n".join(lines[begun:])
