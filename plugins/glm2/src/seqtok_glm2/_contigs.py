"""Writes annotated genomes in gLM2's training format: genes and the DNA between, in order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import seqtok

from ._codes import GeneticCode, genetic_code_from
from ._faults import faults_in
from ._genbank import read_genbank
from ._genes import Annotated
from ._gff import read_gff
from ._translation import protein_of

_OPENING = re.compile(
    r"(?P<genbank>LOCUS\s)"
    r"|(?P<gff>##gff-version|(?:[^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.?]\t)"
    r"|[>@]"  # FASTA or FASTQ, so look no further
)
_OPENING_SIZE = 1 << 16


class Element(NamedTuple):
    """A protein or a stretch of DNA, and where it is in each of a contig's three numberings."""

    kind: Literal["cds", "dna"]
    name: str
    strand: str
    tokens: slice
    """Of the contig's ids. The element's marker is the token before them."""
    residues: slice
    """Of rows that leave out the markers, as those of ``per_residue`` and ``stitch`` do."""
    bases: slice
    """Of the record's DNA, introns included. Across a circle's origin, it runs past the end."""


class Contig(NamedTuple):
    id: str
    text: str
    elements: tuple[Element, ...]


_Span = tuple[int, int]
_Piece = tuple[_Span, Literal["cds", "dna"], str, str, str, _Span]
"""Its place in the order, kind, name, strand, letters and bases. A genome has many thousands."""


def read_contigs(
    path: str | PathLike[str],
    fasta: str | PathLike[str] | None = None,
    *,
    genetic_code: GeneticCode | None = None,
) -> Iterator[Contig]:
    """Each record of a GenBank or GFF3 file. ``fasta`` holds the DNA that a GFF3 file lacks.

    ``genetic_code`` is for the genes that state none: a number, or a mapping by contig.
    """
    codes = genetic_code_from(genetic_code)
    for name, pieces in _read(Path(path), Path(fasta) if fasta else None, codes):
        yield Contig(name, _text(pieces), tuple(_elements(pieces)))


def read_texts(path: Path, codes: GeneticCode | None) -> Iterator[tuple[str, str]] | None:
    """Each record's id and text, or ``None`` if the file is not an annotated genome."""
    if _format(path) is None:
        return None
    return ((name, _text(pieces)) for name, pieces in _read(path, None, codes))


def _format(path: Path) -> str | None:
    seen = 0
    with seqtok.open_file(path) as file:
        for line in file.lines(strict=False, longest=_OPENING_SIZE):
            if opening := _OPENING.match(line):
                return opening.lastgroup
            seen += len(line)
            if seen >= _OPENING_SIZE:
                break
    return None


def _read(
    path: Path, fasta: Path | None, codes: GeneticCode | None
) -> Iterator[tuple[str, list[_Piece]]]:
    kind = _format(path)
    if kind is None or (kind == "genbank" and fasta):
        wanted = "GFF3, as fasta= needs" if kind else "GenBank or GFF3 in UTF-8"
        raise seqtok.InvalidInputError(f"{path} is not {wanted}.")
    for record in read_gff(path, fasta, codes) if kind == "gff" else read_genbank(path, codes):
        with faults_in(path, record.id):
            pieces = _pieces(record)
        yield record.id, pieces


def _pieces(record: Annotated) -> list[_Piece]:
    """The proteins and the DNA between them, in order."""
    dna, size = record.dna, len(record.dna)
    pieces: list[_Piece] = []
    taken = [(size, size)]
    for gene in record.genes:
        spans = [(start, end) for start, end, _ in gene.parts]
        for _, end in spans:
            if end > size:
                raise ValueError(f"gene {gene.name!r} ends after the last of the {size} bases")
        protein = protein_of(gene, dna)
        if not protein:
            continue
        first = bounds = spans[0]
        if len(spans) > 1:
            bounds = gene.bounds(size, record.circular)
            spans += gene.introns(size, record.circular)
        pieces.append((first, "cds", gene.name, gene.parts[0].strand, protein, bounds))
        taken += spans
    free = 0
    for start, end in sorted(taken):
        if start > free:
            bounds = free, start
            pieces.append((bounds, "dna", f"{free + 1}..{start}", "+", dna[free:start], bounds))
        if end > free:
            free = end
    return sorted(pieces)


def _text(pieces: list[_Piece]) -> str:
    return "".join([f"<{strand}>{_spelled(letters)}" for _, _, _, strand, letters, _ in pieces])


def _spelled(letters: str) -> str:
    """A tokenizer drops a final ``*`` as the closing stop, but here that has gone already."""
    return letters.replace("*", "<unk>") if letters[-1] == "*" else letters


def _elements(pieces: list[_Piece]) -> Iterator[Element]:
    before = 0
    for markers, (_, kind, name, strand, letters, bases) in enumerate(pieces, 1):
        residues = slice(before, before + len(letters))
        tokens = slice(residues.start + markers, residues.stop + markers)
        yield Element(kind, name, strand, tokens, residues, slice(*bases))
        before += len(letters)
