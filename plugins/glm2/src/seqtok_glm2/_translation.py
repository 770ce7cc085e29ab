"""A gene's protein: the one that its file gives, or else its DNA translated."""

from __future__ import annotations

import re
from typing import Any

from ._genes import Gene

_EXCEPTION = re.compile(r"pos:(.+?),\s*aa:\s*(\w+)")
_NOT_A_RESIDUE = re.compile(r"[^A-Z*.-]")
_STOP = "*"
_STOPS_BEFORE_POLY_A = ("T", "TA")


def protein_of(gene: Gene, dna: str) -> str:
    """Without its closing stop. Any other stop is a ``*``."""
    given = gene.translation or ""
    if given.isascii() and given.encode().isalpha():  # as nearly all are, and bytes test faster
        return given.upper()
    given = "".join(given.split()).upper()
    if odd := _NOT_A_RESIDUE.search(given):
        raise ValueError(f"the translation of gene {gene.name!r} holds {odd[0]!r}")
    return given.rstrip(_STOP) if given else _translated(gene, dna)


def ends_in_stop(gene: Gene, dna: str) -> bool:
    """Whether its last bases are a stop codon in its own frame."""
    return _ends_in_stop(gene, _coding_bases(gene, dna), _exceptions(gene, len(dna)))


def _translated(gene: Gene, dna: str) -> str:
    from Bio.Data.CodonTable import TranslationError
    from Bio.Seq import translate

    table, bases, exceptions = _table(gene), _coding_bases(gene, dna), _exceptions(gene, len(dna))
    has_stop = _ends_in_stop(gene, bases, exceptions)
    codons = (len(bases) - 1) // 3 if has_stop else len(bases) // 3
    left_over = bases[3 * codons :]
    try:
        residues = list(translate(bases[: 3 * codons], table=table.id))
    except TranslationError as error:
        raise ValueError(f"gene {gene.name!r} cannot be translated: {error}") from None
    if not has_stop and residues[-1:] == [_STOP]:  # the feature runs a base or two past its stop
        residues, has_stop = residues[:-1], True

    # A CDS that ends in no stop is a peptide cut from a longer protein, so has no start codon.
    is_whole_gene = has_stop or gene.open_end or left_over in _STOPS_BEFORE_POLY_A
    has_start = is_whole_gene and not gene.open_start and not gene.phase
    if residues and has_start and bases[:3] in table.start_codons:
        residues[0] = "M"
    for codon, residue in exceptions.items():
        if 0 <= codon < len(residues):
            residues[codon] = residue
    if gene.code is None and _STOP in residues:
        raise ValueError(
            f"gene {gene.name!r} has a stop at codon {residues.index(_STOP) + 1} in genetic code "
            f"{table.id}, and the file states no code. Pass genetic_code= with the right one (a "
            f"number, or a mapping by contig), or genetic_code={table.id} to keep the stop as <unk>"
        )
    return "".join(residues)


def _table(gene: Gene) -> Any:
    from Bio.Data.CodonTable import ambiguous_dna_by_id

    code = gene.usual_code if gene.code is None else gene.code
    if code not in ambiguous_dna_by_id:
        raise ValueError(f"gene {gene.name!r} names the unknown genetic code {code}")
    return ambiguous_dna_by_id[code]


def _coding_bases(gene: Gene, dna: str) -> str:
    from Bio.Seq import reverse_complement

    pieces = (
        reverse_complement(dna[start:end]) if strand == "-" else dna[start:end]
        for start, end, strand in gene.parts
    )
    return "".join(pieces)[gene.phase :].upper()


def _ends_in_stop(gene: Gene, bases: str, exceptions: dict[int, str]) -> bool:
    last = (len(bases) - 1) // 3
    if last in exceptions:
        return exceptions[last] == _STOP
    return bases[3 * last :] in _table(gene).stop_codons


def _exceptions(gene: Gene, size: int) -> dict[int, str]:
    """The residue of each codon that ``transl_except`` names, by the codon's place from 0."""
    from Bio.SeqUtils import seq1

    found = {}
    entries = _EXCEPTION.findall(gene.exceptions)
    if gene.exceptions and len(entries) != max(gene.exceptions.count("pos"), 1):
        raise ValueError(f"the transl_except of gene {gene.name!r} is not (pos:...,aa:...)")
    for location, amino_acid in entries:
        bases = ((int(number) - 1) % size for number in re.findall(r"\d+", location))
        offsets = [at for base in bases if (at := _offset(gene, base)) is not None]
        if not offsets or min(offsets) % 3:
            raise ValueError(f"transl_except at {location} is not a codon of gene {gene.name!r}")
        found[min(offsets) // 3] = _STOP if amino_acid.upper() == "TERM" else seq1(amino_acid)
    return found


def _offset(gene: Gene, base: int) -> int | None:
    """How many coding bases are read before this one."""
    before = -gene.phase
    for start, end, strand in gene.parts:
        if start <= base < end:
            return before + (end - 1 - base if strand == "-" else base - start)
        before += end - start
    return None
