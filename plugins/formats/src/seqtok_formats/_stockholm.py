"""The format ``stockholm``: the alignments of Pfam, Rfam and HMMER."""

from __future__ import annotations

from collections.abc import Iterator
from io import StringIO
from typing import TYPE_CHECKING, TextIO

import seqtok

if TYPE_CHECKING:
    from seqtok_tools import Format


@seqtok.hookimpl
def seqtok_formats() -> list[Format]:
    from seqtok_tools import Format  # only the tools call this hook

    return [Format("stockholm", (".sto", ".stk", ".sth", ".stockholm"), read, aligned=True)]


def read(stream: TextIO) -> Iterator[tuple[str, str]]:
    """Each row, with ``-`` for a gap, and ``.`` for one in a column of insertions."""
    import numpy as np
    from Bio import AlignIO

    for text in _alignments(stream):
        records = AlignIO.read(StringIO(text), "stockholm")
        # Biopython writes every gap as "-". A column with any lower case is one of insertions.
        letters = np.array([np.frombuffer(bytes(record.seq), np.uint8) for record in records])
        inserted = (letters >= ord("a")).any(0)
        letters[(letters == ord("-")) & inserted] = ord(".")
        for record, row in zip(records, letters, strict=True):
            yield record.id, row.tobytes().decode()


def _alignments(stream: TextIO) -> Iterator[str]:
    """Biopython takes a file that was cut between two rows for a whole one."""
    lines: list[str] = []
    for line in map(str.strip, stream):
        if line or lines:
            lines.append(line + "\n")
        if line == "//":
            yield "".join(lines)
            lines = []
    if lines:
        raise ValueError("an alignment is cut short: it has no '//'.")
