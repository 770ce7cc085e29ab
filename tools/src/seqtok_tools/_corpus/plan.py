"""Divides the input into tasks. The division depends on the files alone, never on the workers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from .._files.encode import Reading
from .._files.stream import Input

_WINDOW = 1 << 20
_RECORD_STARTS = {
    "fasta": re.compile(rb"\n(?=>)"),
    # A quality line may start with @ too, but is not followed by a sequence and a + line.
    "fastq": re.compile(rb"\n(?=(?:@.*\n[A-Za-z.]+\r?\n\+.*\n.+\n){3}@)"),
}


class Piece(NamedTuple):
    """A part of input file number ``file``, and how to encode it."""

    file: int
    source: Input
    reading: Reading


def plan(files: Sequence[Piece], size: int) -> list[list[Piece]]:
    """Tasks of about ``size`` bytes: large plain files are split, and small files are grouped."""
    tasks: list[list[Piece]] = []
    filled = size
    for piece in (part for file in files for part in _split(file, size)):
        if filled + piece.source.size > size or not tasks:
            tasks.append([])
            filled = 0
        tasks[-1].append(piece)
        filled += piece.source.size
    return tasks


def _split(piece: Piece, size: int) -> Iterator[Piece]:
    source, format = piece.source, piece.reading.format
    pattern = _RECORD_STARTS.get(format.name) if format and format.plain else None
    if format is None or pattern is None or piece.reading.tok.spec.aligned:
        yield piece
        return
    cuts, total = [0], source.size
    with source.path.open("rb") as file:
        at = max(size, format.preamble)
        while at < total:
            file.seek(at)
            if found := pattern.search(file.read(_WINDOW + 1)):
                cuts.append(at + found.end())
                at = cuts[-1] + size
            else:  # inside a long record. Wrapped FASTQ has no sure start, so give up sooner there.
                at += _WINDOW if format.name == "fasta" else size
    for start, end in pairwise([*cuts, total]):
        yield piece._replace(source=replace(source, start=start, end=end))
