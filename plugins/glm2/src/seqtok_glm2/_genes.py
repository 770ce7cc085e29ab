"""An annotated sequence, whichever format it came from, and where its genes lie."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ._faults import checked_name

_NAMING_KEYS = ("locus_tag", "gene", "protein_id", "ID", "Name", "product")


class Part(NamedTuple):
    """Bases ``start`` (from 0) up to ``end``, on the strand ``"+"`` or ``"-"``."""

    start: int
    end: int
    strand: str


@dataclass(slots=True)
class Gene:
    """A coding sequence. Its parts are in the order in which they are read."""

    name: str
    parts: list[Part]
    translation: str | None = None
    code: int | None = None
    """The genetic code, if the file or the user states one."""
    usual_code: int = 1
    """The format's own, which is trusted only while it finds no stop inside the gene."""
    phase: int = 0
    open_start: bool = False
    open_end: bool = False
    """Whether it is marked as partial at its 3' end, as ``open_start`` is for its 5' end."""
    exceptions: str = ""
    """Its ``transl_except`` values."""
    transcripts: list[Part] | None = None
    """For a trans-spliced gene, the stretches that are transcribed apart."""

    def bounds(self, size: int, circular: bool) -> tuple[int, int]:
        """Its first base, and the end of its last. That is past ``size`` across the origin."""
        left, right = self.parts[0], self.parts[-1]
        left, right = (right, left) if left.strand == "-" else (left, right)
        one_strand = all(part.strand == left.strand for part in self.parts)
        if circular and one_strand and self.transcripts is None and left.start > right.start:
            return left.start, size + right.end
        return min(part.start for part in self.parts), max(part.end for part in self.parts)

    def introns(self, size: int, circular: bool) -> list[tuple[int, int]]:
        """The stretches between its parts that are its own, and so not intergenic."""
        found = []
        for one, other in pairwise(self.parts):
            left, right = (other, one) if one.strand == "-" else (one, other)
            if one.strand != other.strand:
                continue
            if self.transcripts is not None:
                if any(t.start <= left.start < right.end <= t.end for t in self.transcripts):
                    found.append((left.end, right.start))
            elif left.start <= right.start:
                found.append((left.end, right.start))
            elif circular and size - left.end + right.start < size // 2:
                found += [(left.end, size), (0, right.start)]
        return found


class Annotated(NamedTuple):
    id: str
    dna: str
    """As `checked_dna` gives it."""
    circular: bool
    genes: list[Gene]


def checked_dna(letters: str) -> str:
    """The bases in lower case, with ``t`` for ``u``."""
    import stringzilla as sz

    dna = letters.lower().replace("u", "t")
    at = sz.find_first_not_of(dna.encode("ascii", "replace"), "acgtnrykmswbdhv.-")
    if at >= 0:
        raise ValueError(f"{letters[at]!r} at position {at + 1} is not a nucleotide code")
    return dna


def name_of(notes: Mapping[str, str | None]) -> str:
    for key in _NAMING_KEYS:
        if name := notes.get(key):
            return checked_name(name)
    return ""


def require_cds(kinds: Counter[str]) -> None:
    """Refuse a file with no CDS, given its other features, if some genes must then lack theirs."""
    rna_genes = sum(count for kind, count in kinds.items() if kind.endswith("RNA"))
    if kinds["mRNA"] or kinds["gene"] > rna_genes:
        raise ValueError(
            "it has genes but no CDS, so its proteins are not known. Use an annotation with CDS "
            "features, or encode the FASTA file for the DNA alone"
        )
