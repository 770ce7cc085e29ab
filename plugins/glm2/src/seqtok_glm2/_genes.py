"""An annotated sequence, whichever format it came from, and the translation of its genes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TextIO

from seqtok import InvalidInputError

_EXCEPTION = re.compile(r"pos:\D*(\d+)\.\.(\d+)\)?,\s*aa:(\w+)")


class Part(NamedTuple):
    """Bases ``start`` (from 0) up to ``end``, on the strand ``"+"`` or ``"-"``."""

    start: int
    end: int
    strand: str


@dataclass
class Gene:
    """A coding sequence. Its parts are in the order in which they are read."""

    name: str
    parts: list[Part]
    table: int
    phase: int = 0
    complete_start: bool = True
    translation: str | None = None
    exceptions: str = ""
    transcripts: list[Part] | None = None
    """For a trans-spliced gene, the stretches that are transcribed apart."""

    def protein(self, dna: str) -> str:
        given = "".join((self.translation or "").split())
        return (given.upper() or self._translate(dna)).rstrip("*")

    def _translate(self, dna: str) -> str:
        from Bio.Data.CodonTable import TranslationError, unambiguous_dna_by_id
        from Bio.Seq import reverse_complement, translate
        from Bio.SeqUtils import seq1

        if self.table not in unambiguous_dna_by_id:
            raise ValueError(f"gene {self.name!r} names the unknown genetic code {self.table}")
        pieces = ((dna[start:end].upper(), strand) for start, end, strand in self.parts)
        bases = "".join(reverse_complement(b) if s == "-" else b for b, s in pieces)[self.phase :]
        try:
            residues = list(translate(bases[: len(bases) // 3 * 3], table=self.table))
        except TranslationError as error:
            raise ValueError(f"gene {self.name!r} cannot be translated: {error}") from None
        starts = unambiguous_dna_by_id[self.table].start_codons
        if self.complete_start and not self.phase and bases[:3] in starts:
            residues[0] = "M"
        for first, last, amino_acid in _EXCEPTION.findall(self.exceptions):
            at = self._codon(int(first) - 1, int(last))
            if 0 <= at < len(residues):
                residues[at] = "*" if amino_acid == "TERM" else seq1(amino_acid)
        return "".join(residues)

    def _codon(self, start: int, end: int) -> int:
        before = -self.phase
        for part in self.parts:
            if part.start <= start < part.end:
                return (
                    before + (part.end - end if part.strand == "-" else start - part.start)
                ) // 3
            before += part.end - part.start
        return -1

    def bounds(self, size: int, circular: bool) -> tuple[int, int]:
        """Its first base, and the end of its last. That is past ``size`` across the origin."""
        left, right = self.parts[0], self.parts[-1]
        left, right = (right, left) if left.strand == "-" else (left, right)
        one_strand = all(part.strand == left.strand for part in self.parts)
        if circular and one_strand and self.transcripts is None and left.start > right.start:
            return left.start, size + right.end
        return min(part.start for part in self.parts), max(part.end for part in self.parts)

    def extent(self, size: int, circular: bool) -> Iterator[tuple[int, int]]:
        """The stretches that are not intergenic: its parts and its own introns."""
        yield from ((part.start, part.end) for part in self.parts)
        for one, other in pairwise(self.parts):
            left, right = (other, one) if one.strand == "-" else (one, other)
            if one.strand != other.strand:
                continue
            if self.transcripts is not None:
                if any(t.start <= left.start < right.end <= t.end for t in self.transcripts):
                    yield left.end, right.start
            elif left.start <= right.start:
                yield left.end, right.start
            elif circular and size - left.end + right.start < size // 2:
                yield from ((left.end, size), (0, right.start))


@dataclass
class Annotated:
    id: str
    dna: str
    circular: bool
    genes: list[Gene] = field(default_factory=list)


def name_of(notes: Mapping[str, Sequence[str]]) -> str:
    keys = ("locus_tag", "gene", "protein_id", "ID", "Name", "product")
    return next((notes[key][0] for key in keys if notes.get(key)), "")


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """Open a text file, compressed or not. Whatever is wrong with it is reported in its name."""
    from xopen import xopen

    path.stat()  # a missing file is the caller's OSError, not a damaged file
    try:
        with xopen(path, "rt", threads=0, encoding="utf-8-sig", errors="replace") as file:
            yield file
    except (InvalidInputError, MemoryError):
        raise
    except Exception as error:  # decompressors and Biopython raise many kinds
        raise InvalidInputError(f"{path}: {error or type(error).__name__}") from error
