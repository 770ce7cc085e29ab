"""Tells a file's format from its content, and hands it to that format's reader."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from seqtok import OptionError

from .block import Block, Dialect, FileError, Record
from .columns import is_sequence, names_a_sequence
from .fasta import read_a3m, read_fasta
from .fastq import read_fastq
from .plain import read_lines
from .stream import Input, as_input, chunks, head, within_limit
from .tables import DELIMITERS, read_delimited, read_parquet

FORMATS = ("fasta", "fastq", "a3m", "csv", "tsv", "parquet", "lines")
_HEADER = re.compile(rb"(?m)^[ \t]*([>@])")
_RECORD = re.compile(rb"\A\s*[>@].*\n[A-Za-z*-]+\r?(\n|\Z)")
_NAMED_LINE = re.compile(r"\S*[efijlopqz]\S* +[A-Z*.-]{3,}")
_FOREIGN = {
    rb"\A\s*(CLUSTAL|MUSCLE |# STOCKHOLM|#NEXUS|>(P1|F1|DL|DC|RL|RC);)": (
        "a Clustal, Stockholm, NEXUS or PIR file. Convert it to FASTA"
    ),
    rb"\A(\xff\xfe|\xfe\xff)": "UTF-16 text. Save it as UTF-8",
    rb"\APK\x03\x04": "a ZIP archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"\A[^\0]{0,200}\0[^\0]{0,200}\0": "not a text file or a Parquet file",
    rb"\A\s*LOCUS\s|\A##gff-version": "an annotated genome, which this tokenizer does not read",
}


@dataclass(frozen=True)
class Format:
    """How to read one file."""

    name: str
    plain: bool
    column: str | None = None
    bare_returns: bool = False
    preamble: int = 0


@contextmanager
def named(source: Input) -> Iterator[None]:
    """Put the file's name on what goes wrong with it."""
    try:
        try:
            yield
        except MemoryError:
            raise FileError("a record is too large for this machine's memory.") from None
    except FileError as error:
        error.path = source.name
        raise


def sniff(source: Input, dialect: Dialect, format: str | None, column: str | None) -> Format:
    if format not in (None, *FORMATS):
        raise OptionError(f"format must be one of {', '.join(FORMATS)}, not {format!r}.")
    start, plain = head(source)
    if start.startswith(b"PAR1") and plain and (b"\0" in start or b"\x15" in start):
        return Format("parquet", plain, column)
    for pattern, what in _FOREIGN.items():
        if re.search(pattern, start):
            raise FileError(f"this is {what}.")
    bare_returns = b"\r" in start.rstrip(b"\r") and b"\n" not in start.rstrip(b"\r\n")
    start = start.replace(b"\r", b"\n") if bare_returns else start
    suffixes = {suffix.lower() for suffix in source.path.suffixes[-2:]}
    name = format or _by_content(start, suffixes, dialect, column is not None)
    preamble = 0
    if name in ("fasta", "a3m", "fastq") and start.strip():
        first = next(
            (m for m in _HEADER.finditer(start) if (m[1] == b"@") == (name == "fastq")), None
        )
        if first is None and any(line.strip()[:1] not in b";#!" for line in start.split(b"\n")):
            raise FileError(f"there is no {name.upper()} header at its start.")
        preamble = first.start() if first else 0
        above = start[:preamble].decode(errors="replace").splitlines()
        if any(len(line) >= 20 and line[0].isalpha() and is_sequence(line) for line in above):
            raise FileError("a sequence stands before the first header. Give it one, or remove it.")
    return Format(name, plain, column, bare_returns, preamble)


def _by_content(start: bytes, suffixes: set[str], dialect: Dialect, has_column: bool) -> str:
    header = _HEADER.search(start)
    at_top = header is not None and not start[: header.start()].strip()
    if suffixes & {".csv", ".tsv"} and not (at_top and header and header[1] == b">"):
        return "csv"
    if dialect.free_text and not _RECORD.search(start):  # prose too may start a line with > or @
        return "csv" if has_column else "lines"
    if header and header[1] == b"@" and (at_top or b"\n+" in start):
        return "fastq"
    if header and re.search(rb"(?m)^[ \t]*>", start):
        return "a3m" if suffixes & {".a3m", ".a2m"} else "fasta"
    lines = [line.strip() for line in start.decode(errors="replace").splitlines()[:100]]
    lines = [line for line in lines if line and line[0] not in ";#!"]
    delimited = sum(any(mark in line for mark in DELIMITERS) for line in lines)
    if not delimited and 2 * sum(bool(_NAMED_LINE.fullmatch(line[:1000])) for line in lines) > len(
        lines
    ):
        raise FileError(
            "its lines seem to start with names. Save it as FASTA, or as CSV with a header."
        )
    titled = bool(lines) and names_a_sequence(lines[0]) and not lines[0].isupper()
    return "csv" if has_column or titled or 2 * delimited > len(lines) else "lines"


def blocks(
    source: Input, format: Format, dialect: Dialect, progress: Callable[[int], Any] | None = None
) -> Iterator[Block]:
    if format.name == "parquet":
        yield from read_parquet(source.path, dialect, format.column)
        if progress:
            progress(source.size)
        return
    opener = b">" if format.name in ("fasta", "a3m") else b"\n"
    content = within_limit(partial(chunks, source, format.bare_returns), opener, progress=progress)
    if format.name in ("csv", "tsv"):
        yield from read_delimited(content, dialect, format.column)
    elif format.name == "fastq":
        yield from read_fastq(content, dialect, 0 if source.start else format.preamble)
    else:
        reader = {"fasta": read_fasta, "a3m": read_a3m, "lines": read_lines}[format.name]
        yield from reader(content, dialect)


def read(
    path: str | os.PathLike[str], *, format: str | None = None, column: str | None = None
) -> Iterator[Record]:
    """The records of a sequence file as they are written, less whitespace. ``"-"`` is stdin."""
    dialect, count = Dialect(), 0
    with as_input(path) as source, named(source):
        for found in blocks(source, sniff(source, dialect, format, column), dialect):
            if type(found.inputs) is list and None in found.inputs:
                raise FileError("its sequence is missing.", index=count + found.inputs.index(None))
            yield from map(Record, found.ids(), found.inputs)
            count += len(found.inputs)
