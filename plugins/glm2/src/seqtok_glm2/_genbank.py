"""Reads GenBank files, through Biopython."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

from ._genes import Annotated, Gene, Part, name_of, reading

_LOCUS = re.compile(r"LOCUS(.*\d) ?bp\b(.*)")


def read_genbank(path: Path) -> Iterator[Annotated]:
    # Records are cut apart here because Biopython only warns about a file that ends early.
    with reading(path) as file:
        lines: list[str] = []
        for line in file:
            if line.startswith("LOCUS") and lines:
                break
            if line.strip() and (lines or line.startswith("LOCUS")):
                lines.append(line.rstrip() + "\n")
            if line.startswith("//") and lines:
                yield _record(lines)
                lines = []
        if lines:
            raise ValueError(f"the record {lines[0][5:].split()[:1]} is cut short: it has no '//'")


def _record(lines: list[str]) -> Annotated:
    from Bio import BiopythonWarning, SeqIO

    # Biopython wants the first line in fixed columns, and programs write it every which way.
    locus = _LOCUS.match(lines[0][:1000])
    origin = next((i for i, line in enumerate(lines) if line.startswith("ORIGIN")), len(lines))
    size = sum(len("".join(line.split()).lstrip("0123456789")) for line in lines[origin + 1 : -1])
    if not locus or not size:
        raise ValueError(f"{lines[0][:40]!r} has no bases. Download the record with its sequence")
    if not locus[1].endswith(str(size)):
        raise ValueError(f"{lines[0][:60]!r} has {size} bases, which is not what it states")
    shape = "circular" if "circular" in locus[2].lower() else "linear"
    first = f"LOCUS       {'x':<16} {size:>11} bp    DNA     {shape:<8} UNK 01-JAN-1980\n"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonWarning)
        record = SeqIO.read(StringIO("".join([first, *lines[1:]])), "genbank")
    if record.id.strip(".") in ("", "x", "unknown"):
        record.id = locus[1].removesuffix(str(size)).strip()
    found = Annotated(record.id, str(record.seq), shape == "circular")
    for feature in record.features:
        if feature.type == "CDS" and not {"pseudo", "pseudogene"} & feature.qualifiers.keys():
            found.genes.append(_gene(feature, record))
    return found


def _gene(feature: Any, record: Any) -> Gene:
    from Bio.SeqFeature import ExactPosition

    notes, location = feature.qualifiers, feature.location
    name = name_of(notes)
    if location is None:
        raise ValueError(f"record {record.id!r}: gene {name!r} has a location that cannot be read")
    parts = _parts(feature)
    if not parts or (len(parts) < len(location.parts) and "translation" not in notes):
        raise ValueError(f"record {record.id!r}: gene {name!r} lies partly in another record")
    first = location.parts[0]
    gene = Gene(
        name,
        parts,
        table=int(notes.get("transl_table", [1])[0]),
        phase=int(notes.get("codon_start", [1])[0]) - 1,
        complete_start=isinstance(first.end if first.strand == -1 else first.start, ExactPosition),
        translation=notes.get("translation", [None])[0],
        exceptions=" ".join(notes.get("transl_except", ())),
    )
    if "trans_splicing" in notes:
        own = (f for f in record.features if f.type == "gene" and name_of(f.qualifiers) == name)
        gene.transcripts = [part for f in own if f.location for part in _parts(f)]
    return gene


def _parts(feature: Any) -> list[Part]:
    here = (part for part in feature.location.parts if not part.ref)
    return [Part(int(p.start), int(p.end), "-" if p.strand == -1 else "+") for p in here]
