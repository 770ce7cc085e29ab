"""Reads GFF3 annotations, with the DNA after ``##FASTA`` or in a file of its own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, TextIO
from urllib.parse import unquote

from ._genes import Annotated, Gene, Part, name_of, reading

_BACTERIAL_CODE = 11
_FASTA_SUFFIXES = (".fna", ".fasta", ".fa", ".fna.gz", ".fasta.gz", ".fa.gz")


class _Row(NamedTuple):
    type: str
    part: Part
    phase: int
    notes: dict[str, list[str]]

    def note(self, key: str) -> str:
        return self.notes.get(key, [""])[0]


def read_gff(path: Path, fasta: Path | None) -> Iterator[Annotated]:
    with reading(path) as file:
        rows, rest = _read_rows(file)
        if fasta is None and rest is not None:
            yield from _annotate(rows, rest)
            return
        with reading(fasta or _fasta_beside(path)) as other:
            yield from _annotate(rows, other)


def _fasta_beside(path: Path) -> Path:
    stem = re.sub(r"(\.gff3?)?(\.gz|\.bz2|\.xz|\.zst)?$", "", path.name, count=1)
    found = [p for suffix in _FASTA_SUFFIXES if (p := path.with_name(stem + suffix)).is_file()]
    if len(found) != 1:
        raise ValueError(
            f"it has no ##FASTA section, and {len(found)} FASTA files share its name. "
            f"Keep its DNA beside it as {stem}.fna, or pass fasta= to read_contigs"
        )
    return found[0]


def _read_rows(file: TextIO) -> tuple[dict[str, list[_Row]], Iterator[str] | None]:
    rows: dict[str, list[_Row]] = defaultdict(list)
    defaults: dict[str, list[str]] = {}
    for number, line in enumerate(file, 1):
        if line.startswith(">"):
            return rows, chain([line], file)
        if line.startswith("#"):  # Prodigal states the genetic code in a comment
            if table := re.search(r"transl_table=(\d+)", line):
                defaults = {"transl_table": [table[1]]}
        elif line.strip():
            try:
                contig, _, kind, start, end, _, strand, phase, notes = line.split("\t")[:9]
                part = Part(int(start) - 1, int(end), strand)
                row = _Row(kind, part, int(phase.replace(".", "0")), defaults | _notes(notes))
            except ValueError:
                raise ValueError(f"line {number} is not nine tab-separated GFF3 fields") from None
            if kind == "CDS" and 'transcript_id "' in notes:
                raise ValueError(f"line {number} is GTF. Convert the file to GFF3")
            if kind == "CDS" and (strand not in ("+", "-") or not 0 <= part.start < part.end):
                raise ValueError(
                    f"the CDS on line {number} has no strand, or ends before it starts"
                )
            rows[unquote(contig)].append(row)
    return rows, None


def _notes(field: str) -> dict[str, list[str]]:
    pairs = (pair.strip().partition("=") for pair in field.split(";"))
    return {key: [unquote(value) for value in values.split(",")] for key, _, values in pairs}


def _annotate(rows: dict[str, list[_Row]], lines: Iterator[str]) -> Iterator[Annotated]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    for title, dna in SimpleFastaParser(line for line in lines if not line.startswith((";", "#"))):
        name = (title.split() or [""])[0]
        own, dna = rows.pop(name, []), "".join(dna.split())
        found = Annotated(name, dna, any(row.note("Is_circular") == "true" for row in own))
        by_id = defaultdict(list)
        for row in own:
            by_id[row.note("ID")].append(row)
        by_id.pop("", None)
        found.genes = [_gene(group, by_id, found) for group in _coding_groups(own, by_id)]
        yield found
    if rows:
        raise ValueError(f"no sequence is named {next(iter(rows))!r}, as the annotations are")


def _ancestors(row: _Row, by_id: dict[str, list[_Row]]) -> list[_Row]:
    parents = by_id.get(row.note("Parent"), [])
    return parents + (by_id.get(parents[0].note("Parent"), []) if parents else [])


def _is_pseudogene(row: _Row) -> bool:
    marked = "pseudo" in row.notes and row.note("pseudo").lower() != "false"
    return marked or "pseudo" in row.type or "pseudogene" in row.notes


def _coding_groups(rows: list[_Row], by_id: dict[str, list[_Row]]) -> Iterator[list[_Row]]:
    """The rows of each protein: those of one transcript or, failing that, of one ID."""
    groups: dict[object, list[_Row]] = defaultdict(list)
    for number, row in enumerate(rows):
        family = [row, *_ancestors(row, by_id)] if row.type == "CDS" else []
        if not family or any(map(_is_pseudogene, family)):
            continue
        spliced = family[1].type in ("mRNA", "transcript") if family[1:] else row.note("Parent")
        own = row.note("ID") or row.note("Parent") or number
        for key in row.notes["Parent"] if spliced else [own]:
            groups[key].append(row)
    return iter(groups.values())


def _gene(rows: list[_Row], by_id: dict[str, list[_Row]], contig: Annotated) -> Gene:
    size, minus = len(contig.dna), rows[0].part.strand == "-"
    trans = "trans-splicing" in rows[0].notes.get("exception", ())
    if all(row.note("part").isdigit() for row in rows):
        rows = sorted(rows, key=lambda row: int(row.note("part")))
    elif not trans:
        rows = sorted(rows, key=lambda row: row.part)
        if (
            len(rows) > 1
            and rows[0].part.start == 0
            and rows[-1].part.end == size
            and contig.circular
        ):
            gaps = [b.part.start - a.part.end for a, b in pairwise(rows)]
            turn = (
                gaps.index(max(gaps)) + 1
            )  # it crosses the origin, so starts after its widest gap
            rows = rows[turn:] + rows[:turn]
        rows = rows[::-1] if minus else rows
    first, parts = rows[0], []
    for start, end, strand in (row.part for row in rows):
        wraps = contig.circular and start < size < end <= start + size
        halves = [Part(start, size, strand), Part(0, end - size, strand)]
        parts += (
            (halves[::-1] if strand == "-" else halves) if wraps else [Part(start, end, strand)]
        )
    open_start = first.note("partial")[minus : minus + 1] == "1"  # Prodigal's; then NCBI's
    open_start |= ("end_range" if minus else "start_range") in first.notes
    return Gene(
        name_of(first.notes),
        parts,
        table=int(first.note("transl_table") or _BACTERIAL_CODE),
        phase=first.phase,
        complete_start=not open_start,
        translation=first.note("translation"),
        exceptions=",".join(first.notes.get("transl_except", ())),
        transcripts=[r.part for r in _ancestors(first, by_id) if r.type == "gene"]
        if trans
        else None,
    )
