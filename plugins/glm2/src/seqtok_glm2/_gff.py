"""Reads GFF3 files: pairs the annotations with the DNA, after ``##FASTA`` or in its own file."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, takewhile
from pathlib import Path

import seqtok
from seqtok import sequences

from ._codes import GeneticCode, code_of
from ._faults import checked_name, faults_in
from ._genes import Annotated, checked_dna, require_cds
from ._gff_genes import GeneFinder
from ._gff_rows import FIELDS, VERSION, Annotations, Row
from ._translation import ends_in_stop

_FASTA_SUFFIXES = (".fna", ".fasta", ".fa", ".fna.gz", ".fasta.gz", ".fa.gz")

_Line = tuple[int, str]
_Sequence = tuple[str, str]


def read_gff(path: Path, fasta: Path | None, codes: GeneticCode | None) -> Iterator[Annotated]:
    annotations, needs_dna = Annotations(), True
    with faults_in(path), seqtok.open_file(path) as file:
        lines = enumerate(file.lines(strict=False), 1)
        for number, line in lines:
            if not line.startswith(">"):
                annotations.add(number, line)
                continue
            # The sequences run to the end, or to the first line of a file that was joined on.
            section = takewhile(lambda later: not later[1].startswith(VERSION), lines)
            found = list(_sequences(path, chain([(number, line)], section)))
            if fasta:
                annotations.add(number, VERSION)
                continue
            contigs, proteins = _contigs_and_proteins(found, annotations)
            yield from _annotate(path, annotations, contigs, proteins, codes)
            annotations, needs_dna = Annotations(), False
        if needs_dna or annotations.contigs:
            fasta = fasta or _fasta_beside(path)
            with seqtok.open_file(fasta) as other:
                beside = _sequences(fasta, enumerate(other.lines(strict=False), 1))
                yield from _annotate(path, annotations, beside, {}, codes)


def _fasta_beside(path: Path) -> Path:
    stem = re.sub(r"(\.gff3?)?(\.gz|\.bz2|\.xz|\.zst)?$", "", path.name, count=1)
    found = [p for suffix in _FASTA_SUFFIXES if (p := path.with_name(stem + suffix)).is_file()]
    if len(found) != 1:
        raise ValueError(
            f"it has no ##FASTA section, and {len(found)} FASTA files share its name. "
            f"Keep its DNA beside it as {stem}.fna, or pass fasta= to read_contigs"
        )
    return found[0]


def _sequences(path: Path, lines: Iterable[_Line]) -> Iterator[_Sequence]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    with faults_in(path):
        for title, letters in SimpleFastaParser(_fasta_lines(lines)):
            yield checked_name((title.split() or [""])[0]), "".join(letters.split())


def _fasta_lines(lines: Iterable[_Line]) -> Iterator[str]:
    """Without comments. Biopython would take whatever else is there for more of the sequence."""
    for number, line in lines:
        if line.startswith((";", "#")):
            continue
        if not line.startswith(">"):
            if ">" in line or "#" in line:
                raise ValueError(f"line {number} runs into another. Add a line end between the two")
            if "\t" in line and line.strip().count("\t") >= FIELDS - 1:
                raise ValueError(
                    f"line {number} is an annotation among the sequences. Move it above them, or "
                    f"put '{VERSION} 3' before it if it starts another file"
                )
        yield line


def _contigs_and_proteins(
    found: list[_Sequence], annotations: Annotations
) -> tuple[list[_Sequence], dict[str, str]]:
    """Sort a ``##FASTA`` section. It may also hold proteins, and what was aligned to the DNA."""
    rows = list(annotations.rows())
    features = {row.note(key) for row in rows for key in ("ID", "protein_id")} - {""}
    targets = {name for row in rows for name in row.note("Target").split()[:1]}
    contigs, proteins = [], {}
    for name, letters in found:
        if name in annotations.contigs or name in annotations.lengths:
            contigs.append((name, letters))
            continue
        is_dna = not letters or sequences.guess_kind(letters) == "dna"
        if name in features and not is_dna:
            proteins[name] = letters
        elif name in targets or sequences.is_surely_protein(letters):
            continue
        elif is_dna and name not in features:
            contigs.append((name, letters))
        else:
            raise ValueError(
                f"the sequence {name!r} could be a contig with no annotations, or a gene's own. "
                f"Add the line '##sequence-region {name} 1 {len(letters)}', or remove the sequence"
            )
    return contigs, proteins


def _annotate(
    path: Path,
    annotations: Annotations,
    contigs: Iterable[_Sequence],
    proteins: Mapping[str, str],
    codes: GeneticCode | None,
) -> Iterator[Annotated]:
    if not any(row.type == "CDS" for row in annotations.rows()):
        require_cds(Counter(row.type for row in annotations.rows() if not row.is_pseudogene))
    shared = _ties_between_contigs(annotations)
    waiting = dict.fromkeys(annotations.contigs)
    for name, letters in contigs:
        rows = annotations.contigs.get(name, [])
        with faults_in(path, name):
            if rows and name not in waiting:
                raise ValueError("two sequences have this name. Rename or remove one")
            waiting.pop(name, None)
            dna = checked_dna(letters)
            if len(dna) < (stated := annotations.lengths.get(name, 0)):
                raise ValueError(
                    f"it has {len(dna)} bases, and ##sequence-region states {stated}. "
                    "Use the whole sequence that was annotated"
                )
            finder = GeneFinder(rows, dna, code_of(name, codes), proteins)
            genes = []
            for gene, own in finder.genes():
                if shared and shared & _ties(own[0]) and not ends_in_stop(gene, dna):
                    raise ValueError(
                        f"the CDS on line {own[0].line} has no stop codon, and goes on in another "
                        "contig. Remove its rows, or give each piece an ID and Parent of its own "
                        "and mark it as partial"
                    )
                genes.append(gene)
        yield Annotated(name, dna, finder.circular, genes)
    if waiting:
        raise ValueError(f"no sequence is named {next(iter(waiting))!r}, as the annotations are")


def _ties(row: Row) -> set[tuple[int, str]]:
    """The names that tie a CDS row to the other rows of its protein."""
    return {(row.file, name) for name in (row.note("ID"), *row.parents) if name}


def _ties_between_contigs(annotations: Annotations) -> set[tuple[int, str]]:
    contigs_of = defaultdict(set)
    for contig, rows in annotations.contigs.items():
        for tie in chain.from_iterable(_ties(row) for row in rows if row.type == "CDS"):
            contigs_of[tie].add(contig)
    return {tie for tie, contigs in contigs_of.items() if len(contigs) > 1}
