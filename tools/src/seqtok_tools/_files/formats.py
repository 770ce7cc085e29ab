"""Decides how to read a file, and hands it to that format's reader."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from seqtok import InvalidInputError, OptionError, Texts, sequences

from .._hooks import Format
from . import addon_formats, alignments, sniffing
from .block import Block, Dialect, FileError, Record, decoded
from .fasta import read_fasta
from .fastq import read_fastq
from .missing import with_gaps
from .plain import read_lines
from .stream import Input, as_input, as_paths, chunks, head, within_limit

FORMATS = ("fasta", "fastq", "a3m", "csv", "tsv", "parquet", "lines")
TABLES = ("csv", "tsv", "parquet")
_WHITESPACE = re.compile(r"[^\S\x1c-\x1f]+")  # as the tokenizers see it
_TAG_OR_WHITESPACE = re.compile(rf"(\|[^|]*\|)|{_WHITESPACE.pattern}")
_COMPRESSED = re.compile(r"\.(b?gz|bz2|xz|zst)$")
# No add-on can claim these, so installing one changes nothing that is read from them.
_OUR_SUFFIXES = {
    *(".fa", ".faa", ".fna", ".fasta", ".fq", ".fastq", ".a2m", ".a3m"),
    *(".csv", ".tsv", ".parquet"),
}


@dataclass(frozen=True)
class FileFormat:
    """How to read one file."""

    name: str
    plain: bool
    column: str | None = None
    preamble: int = 0
    addon: Format | None = None
    keep: tuple[str, ...] = ()


@contextmanager
def named(source: Input) -> Iterator[None]:
    """Put the file's name, as the user gave it, on what goes wrong with it."""
    try:
        yield
    except FileError as error:
        error.path = source.name
        raise
    except (InvalidInputError, MemoryError) as error:  # the opener's, or a plugin's
        problem = str(error).removeprefix(str(source.path)).lstrip(",: ")
        is_memory = isinstance(error, MemoryError)
        found = FileError(
            "a record is too large for this machine's memory." if is_memory else problem
        )
        found.path = source.name
        raise found from error


def sniff(
    source: Input,
    dialect: Dialect,
    name: str | None,
    column: str | None,
    keep: tuple[str, ...] = (),
) -> FileFormat:
    start, plain = head(source)
    file_name = _COMPRESSED.sub("", source.path.name.lower())
    suffix = os.path.splitext(file_name)[1]
    if sniffing.is_parquet(start) and plain:
        return FileFormat("parquet", plain, column, keep=keep)
    sniffing.refuse_binary(start)

    may_be_an_addons = suffix not in _OUR_SUFFIXES if name is None else name not in FORMATS
    if may_be_an_addons and (addon := addon_formats.find(name, file_name)):
        return FileFormat(addon.name, plain, addon=addon)
    if name not in (None, *FORMATS):
        names = [*FORMATS, *(format.name for format in addon_formats.installed())]
        raise OptionError(f"format must be one of {', '.join(names)}, not {name!r}.")

    found = name or sniffing.name_of(start, suffix, dialect, column is not None or bool(keep))
    if found not in ("fasta", "a3m", "fastq"):
        return FileFormat(found, plain, column, keep=keep)
    if found != "fastq":
        sniffing.refuse_label_lines(start, is_whole=len(start) < 60_000)
    return FileFormat(found, plain, preamble=sniffing.preamble_of(start, found))


def blocks(
    source: Input,
    format: FileFormat,
    dialect: Dialect,
    progress: Callable[[int], Any] | None = None,
) -> Iterator[Block]:
    """A file's records, each with its text as it is written. A missing sequence is ``None``."""
    count = 0
    for found in _blocks(source, format, dialect, progress):
        if not dialect.free_text:
            found = found._replace(inputs=with_gaps(found.inputs))
        elif isinstance(found.inputs, Texts):
            rows = enumerate(found.inputs.as_bytes(), count)
            found = found._replace(inputs=[decoded(row.data, "its text", i) for i, row in rows])
        count += len(found.inputs)
        yield found
        del found  # a chromosome must not outlive its turn


def _blocks(
    source: Input, format: FileFormat, dialect: Dialect, progress: Callable[[int], Any] | None
) -> Iterator[Block]:
    if format.name == "parquet":
        from .tables.parquet import read_parquet

        return read_parquet(source, dialect, format.column, format.keep, progress)
    is_table, is_fasta = format.name in ("csv", "tsv"), format.name in ("fasta", "a3m")
    opener = b">" if is_fasta else b"\n"
    content = within_limit(partial(chunks, source, is_table), opener, progress=progress)
    if format.addon:
        found = addon_formats.read_with(format.addon, content)
        return alignments.for_model(found, dialect) if format.addon.aligned else found
    if is_table:
        from .tables.delimited import read_delimited

        return read_delimited(content, dialect, format.column, format.keep, format.name)
    if format.name == "fastq":
        return read_fastq(content, dialect, 0 if source.start else format.preamble)
    if format.name == "a3m":
        return alignments.for_model(alignments.without_notes(read_fasta(content, dialect)), dialect)
    return (read_fasta if is_fasta else read_lines)(content, dialect)


def read(
    path: str | os.PathLike[str], *, format: str | None = None, column: str | None = None
) -> Iterator[Record]:
    """The records of a file. A sequence loses its whitespace, unless that is part of what it says.

    path: A file, a folder of them, or ``"-"`` for standard input.
    format: Such as ``"fasta"``, ``"csv"`` or ``"lines"``. By default, the content tells.
    column: A table's column of sequences, where its name does not tell.
    """
    dialect = Dialect()
    for file in as_paths(path):
        count = 0
        with as_input(file) as source, named(source):
            for found in blocks(source, sniff(source, dialect, format, column), dialect):
                if type(found.inputs) is list and None in found.inputs:
                    index = count + found.inputs.index(None)
                    raise FileError("its sequence is missing.", index=index)
                yield from map(Record, found.ids(), map(_without_whitespace, found.inputs))
                count += len(found.inputs)


def _without_whitespace(text: str) -> str:
    """It stays between k-mers and three-letter codes, and inside a ``|...|`` tag."""
    if text.isalpha() or not _WHITESPACE.search(text):
        return text
    if sequences.is_three_letter(text) or sequences.kmer_size(text, least_evidence=1):
        return _WHITESPACE.sub(" ", text).strip(" ")
    return _TAG_OR_WHITESPACE.sub(lambda found: found[1] or "", text)
