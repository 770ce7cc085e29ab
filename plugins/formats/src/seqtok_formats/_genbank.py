"""The format ``genbank``: each record's plain sequence, whatever is annotated on it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

import seqtok

if TYPE_CHECKING:
    from seqtok_tools import Format


@seqtok.hookimpl
def seqtok_formats() -> list[Format]:
    from seqtok_tools import Format  # only the tools call this hook

    return [Format("genbank", (".gb", ".gbk", ".gbff", ".genbank", ".gp", ".gpff"), read)]


def read(stream: TextIO) -> Iterator[tuple[str, str]]:
    for text in _records(stream):
        record = _parsed(text)
        if not record.seq.defined:
            raise ValueError(f"{record.id!r} has no sequence. Download the record with it.")
        yield record.id if record.id.strip(".") else record.name, str(record.seq)


def _records(stream: TextIO) -> Iterator[str]:
    """Biopython passes over what it cannot place, and only warns about a file that ends early."""
    lines: list[str] = []
    found = passed_over = False
    for line in stream:
        if line.startswith("//") and lines:  # files may be joined, with no line end after it
            yield "".join([*lines, "//\n"])
            found, lines, line = True, [], line[2:].lstrip("\ufeff")
        if line.startswith("LOCUS") and lines:
            break
        if line.strip() and (lines or line.startswith("LOCUS")):
            lines.append(line)
        elif line.strip():
            passed_over = True
    if lines:
        raise ValueError("a record is cut short: it has no '//'.")
    if passed_over and not found:
        raise ValueError("it has no record that starts with LOCUS.")


def _parsed(text: str) -> Any:
    from io import StringIO

    from Bio import BiopythonParserWarning, SeqIO

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonParserWarning)
        warnings.filterwarnings("error", "Expected sequence length")
        return SeqIO.read(StringIO(text), "genbank")
