"""Writes annotated genomes in gLM2's training format: genes and the DNA between, in order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from seqtok import InvalidInputError

from ._genbank import read_genbank
from ._genes import Annotated, reading
from ._gff import read_gff

_OPENING = re.compile(
    r"^(?:(LOCUS\s)|(##gff-version|(?:[^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.?]\t)|[>@])", re.M
)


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


class _Piece(NamedTuple):
    order: tuple[int, int]
    kind: Literal["cds", "dna"]
    name: str
    strand: str
    letters: str
    bases: tuple[int, int]


class Contig(NamedTuple):
    id: str
    text: str
    elements: tuple[Element, ...]


def _format(path: Path) -> str | None:
    with reading(path) as file:
        opening = _OPENING.search(file.read(1 << 16))
    return {1: "genbank", 2: "gff"}.get(opening.lastindex or 0) if opening else None


def is_annotated(path: Path) -> bool:
    return _format(path) is not None


def read_contigs(
    path: str | PathLike[str], fasta: str | PathLike[str] | None = None
) -> Iterator[Contig]:
    """Each record of a GenBank or GFF3 file. ``fasta`` holds the DNA that a GFF3 file lacks."""
    path = Path(path)
    kind = _format(path)
    if kind is None or (kind == "genbank" and fasta):
        wanted = "GFF3, as fasta= needs" if kind else "GenBank or GFF3 in UTF-8"
        raise InvalidInputError(f"{path} is not {wanted}.")
    records = (
        read_gff(path, Path(fasta) if fasta else None) if kind == "gff" else read_genbank(path)
    )
    for record in records:
        try:
            yield _contig(record)
        except ValueError as error:
            raise InvalidInputError(f"{path}, record {record.id!r}: {error}.") from error


def _contig(record: Annotated) -> Contig:
    dna = record.dna.lower().replace("u", "t")
    if odd := re.search(r"[^acgtnrykmswbdhv.-]", dna):
        raise ValueError(f"{odd[0]!r} at position {odd.end()} is not a nucleotide code")
    pieces: list[_Piece] = []
    taken = [(len(dna), len(dna))]
    for gene in record.genes:
        if max(part.end for part in gene.parts) > len(dna):
            raise ValueError(f"gene {gene.name!r} ends after the last of the {len(dna)} bases")
        protein, first = gene.protein(dna), gene.parts[0]
        if odd := re.search(r"[^A-Z*.-]", protein):
            raise ValueError(f"the translation of gene {gene.name!r} holds {odd[0]!r}")
        if protein:
            bounds = gene.bounds(len(dna), record.circular)
            pieces.append(_Piece(first[:2], "cds", gene.name, first.strand, protein, bounds))
            taken += gene.extent(len(dna), record.circular)
    free = 0
    for start, end in sorted(taken):
        if start > free:
            bounds = free, start
            pieces.append(
                _Piece(bounds, "dna", f"{free + 1}..{start}", "+", dna[free:start], bounds)
            )
        free = max(free, end)

    texts, elements, before = [], [], 0
    for markers, (_, kind, name, strand, letters, bases) in enumerate(sorted(pieces), 1):
        texts += [f"<{strand}>", letters]
        residues = slice(before, before + len(letters))
        tokens = slice(residues.start + markers, residues.stop + markers)
        elements.append(Element(kind, name, strand, tokens, residues, slice(*bases)))
        before += len(letters)
    return Contig(record.id, "".join(texts), tuple(elements))
