"""`Index`: a FASTA's .fai and .gzi, from beside it if they fit it, and otherwise made anew."""

from __future__ import annotations

import gzip
import re
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import numpy as np

import seqtok

from ..._files.block import FileError
from .htslib import quiet_pysam

_LONGEST_GAP = 1 << 24
_BLANK_END = 4096
_HEADER = re.compile(rb"\s*>[ \t]*(\S+)[^\n]*\n")


class Contig(NamedTuple):
    """A line of a .fai."""

    name: str
    length: int
    offset: int
    line_bases: int
    line_bytes: int

    @property
    def end(self) -> int:
        """The place in the file after the last base."""
        if not self.length:
            return self.offset
        lines, column = divmod(self.length - 1, self.line_bases)
        return self.offset + lines * self.line_bytes + column + 1


class Index(NamedTuple):
    """The two files' content, so that no folder has to outlive a call. ``gzi`` is for bgzip."""

    fai: bytes
    gzi: bytes | None

    def contigs(self) -> list[Contig]:
        """In the FASTA's order."""
        rows = (line.split(b"\t") for line in self.fai.splitlines())
        return [Contig(name.decode(errors="replace"), *map(int, rest)) for name, *rest in rows]

    def open(self, path: str) -> Any:
        """A ``pysam.FastaFile``. It reads the index as it opens."""
        with quiet_pysam() as pysam, TemporaryDirectory() as folder:
            fai, gzi = Path(folder, "fai"), Path(folder, "gzi")
            fai.write_bytes(self.fai)
            gzi.write_bytes(self.gzi or b"")
            return pysam.FastaFile(path, str(fai), str(gzi))


def index_of(path: str) -> Index:
    """An index that has been checked against the file at this absolute path."""
    is_bgzip = _is_bgzip(path)
    found = _beside(path, is_bgzip)
    if found and _fits(found, path):
        return found
    built = _built(path, is_bgzip)
    if not _fits(built, path):
        raise FileError(
            f"{path}: the reference has two contigs of one name, or text that is neither a header "
            "nor bases. Give each contig a name of its own, and remove any such text."
        )
    return built


def _is_bgzip(path: str) -> bool:
    with seqtok.open_file(path) as content:
        if content.is_plain:
            return False
        content.stored.seek(0)
        if content.stored.read(14)[12:] == b"BC":
            return True
    raise FileError(
        f"{path}: the reference is compressed, but not with bgzip, so it cannot be read in parts. "
        "Decompress it, and if you wish compress it again with bgzip."
    )


def _beside(path: str, is_bgzip: bool) -> Index | None:
    """The user's index, unless a part of it is missing or older than the FASTA."""

    def if_fresh(suffix: str) -> bytes:
        file = Path(path + suffix)
        if file.stat().st_mtime < Path(path).stat().st_mtime:
            raise FileNotFoundError(file)
        return file.read_bytes()

    try:
        return Index(if_fresh(".fai"), if_fresh(".gzi") if is_bgzip else None)
    except OSError:
        return None


def _built(path: str, is_bgzip: bool) -> Index:
    with quiet_pysam() as pysam, TemporaryDirectory() as folder:
        fai, gzi = Path(folder, "fai"), Path(folder, "gzi")
        try:
            pysam.faidx(path, "--fai-idx", str(fai), "--gzi-idx", str(gzi))
        except pysam.SamtoolsError:
            raise FileError(
                f"{path}: the reference cannot be indexed. It must be an undamaged FASTA that "
                "starts with '>', in which a contig's lines are equally long but for the last, "
                "none is blank, and each ends in LF or CRLF. Wrap it evenly, as "
                "`seqkit seq -w 60` does."
            ) from None
        return Index(fai.read_bytes(), gzi.read_bytes() if is_bgzip else None)


def _fits(index: Index, path: str) -> bool:
    """Whether the file has each header, first line end and last base where the index says.

    Dates do not tell: a copy or a download gives an old index a new one.
    """
    try:
        with open(path, "rb") as stored:
            content, end = _Forwards(stored, index.gzi), 0
            for contig in index.contigs():
                if not _starts_at(contig, content, end):
                    return False
                end = contig.end
                if contig.length and not content.read(end - 1, 1).strip():
                    return False
            return end > 0 and not content.read(end, _BLANK_END).strip()
    except (ArithmeticError, EOFError, OSError, TypeError, ValueError, zlib.error):
        return False  # what was read as an index is not one, or points into the middle of a block


def _starts_at(contig: Contig, content: _Forwards, previous_end: int) -> bool:
    if not 0 < contig.offset - previous_end < _LONGEST_GAP:
        return False
    header = _HEADER.fullmatch(content.read(previous_end, contig.offset - previous_end))
    if not header or header[1].decode(errors="replace") != contig.name:
        return False
    if contig.length <= contig.line_bases:
        return True
    line_end = content.read(
        contig.offset + contig.line_bases, contig.line_bytes - contig.line_bases
    )
    return line_end.isspace() and line_end.endswith(b"\n")


class _Forwards:
    """Reads the text of a plain or bgzipped file at rising places, headers included."""

    def __init__(self, stored: BinaryIO, gzi: bytes | None) -> None:
        self._stored = stored
        self._stream: BinaryIO | gzip.GzipFile = stored
        self._origin = 0
        self._blocks = None
        if gzi is not None:
            listed = np.frombuffer(gzi, "<i8", offset=8).reshape(-1, 2)
            if len(listed) != int.from_bytes(gzi[:8], "little"):
                raise ValueError("The .gzi is cut short.")
            self._blocks = np.vstack([[0, 0], listed]).T.copy()
            self._stream = gzip.GzipFile(fileobj=stored)

    def read(self, start: int, size: int) -> bytes:
        if self._blocks is not None:
            stored_starts, text_starts = self._blocks
            block = text_starts.searchsorted(start, "right") - 1
            if text_starts[block] > self._origin + self._stream.tell():
                self._stored.seek(stored_starts[block])
                self._stream = gzip.GzipFile(fileobj=self._stored)
                self._origin = int(text_starts[block])
        self._stream.seek(start - self._origin)
        return self._stream.read(size)
