"""The annotation lines of a GFF3 file, as rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from ._faults import checked_name
from ._genes import Part

VERSION = "##gff-version"
FIELDS = 9
_PHASES = {".": 0, "0": 0, "1": 1, "2": 2}
_TYPE_NAMES = {
    "SO:0000316": "CDS",
    "cds": "CDS",
    "SO:0000319": "stop_codon",
    "SO:0000234": "mRNA",
    "SO:0000673": "transcript",
    "SO:0000704": "gene",
    "SO:0000336": "pseudogene",
    "SO:0000516": "pseudogenic_transcript",
}
_REGION = re.compile(r"##sequence-region\s+(\S+)\s+\d+\s+(\d+)")
_PRODIGAL_CODE = re.compile(r"transl_table=(\d+)")


class Row(NamedTuple):
    line: int
    file: int
    """Which of several joined files it is from. An ID means nothing outside its own."""
    type: str
    part: Part
    phase: int
    notes: dict[str, str]

    def note(self, key: str) -> str:
        return self.notes.get(key, "")

    @property
    def parents(self) -> list[str]:
        return [_unescaped(parent) for parent in self.note("Parent").split(",") if parent]

    @property
    def is_pseudogene(self) -> bool:
        marked = self.notes.get("pseudo", "false").lower() != "false"
        return marked or "pseudo" in self.type or "pseudogene" in self.notes


class Annotations:
    """The rows of each contig, and the lengths that ``##sequence-region`` lines state."""

    def __init__(self) -> None:
        self.contigs: dict[str, list[Row]] = defaultdict(list)
        self.lengths: dict[str, int] = {}
        self._file = 0
        self._defaults: dict[str, str] = {}

    def rows(self) -> Iterator[Row]:
        return chain.from_iterable(self.contigs.values())

    def add(self, number: int, line: str) -> None:
        if line.startswith(VERSION):
            self._file, self._defaults = number, {}
        elif region := _REGION.match(line):
            self.lengths[_unescaped(region[1])] = int(region[2])
        elif line.startswith(("#", '"#')):
            if code := _PRODIGAL_CODE.search(line):
                self._defaults = {"transl_table": code[1]}
        elif line.strip():
            self._add_row(number, line)

    def _add_row(self, number: int, line: str) -> None:
        fields = [_unquoted(field.strip()) for field in line.split("\t")]
        if VERSION in line or len([field for field in fields[FIELDS:] if field]) >= FIELDS - 1:
            raise ValueError(f"line {number} runs into another. Add a line end between the two")
        try:
            contig, _, kind, start, end, _, strand, phase, notes = fields[:FIELDS]
            part = Part(int(start) - 1, int(end), strand)
        except ValueError:
            raise ValueError(f"line {number} is not nine tab-separated GFF3 fields") from None
        kind = _TYPE_NAMES.get(kind, kind)
        if kind == "CDS":
            _check_cds(number, part, phase, notes)
        attributes = self._defaults | _attributes(notes)
        row = Row(number, self._file, kind, part, _PHASES.get(phase, 0), attributes)
        self.contigs[checked_name(_unescaped(contig))].append(row)


def _check_cds(number: int, part: Part, phase: str, notes: str) -> None:
    if 'transcript_id "' in notes:
        raise ValueError(f"line {number} is GTF. Convert the file to GFF3")
    if part.strand not in ("+", "-") or not 0 <= part.start < part.end:
        raise ValueError(f"the CDS on line {number} has no strand, or ends before it starts")
    if phase not in _PHASES:
        raise ValueError(f"the CDS on line {number} has the phase {phase!r}, and not 0, 1 or 2")


def _unquoted(field: str) -> str:
    """A spreadsheet puts quotes around a field that holds a comma or a quote."""
    return field[1:-1].replace('""', '"') if field[:1] == field[-1:] == '"' else field


def _unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _attributes(field: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in field.split(";"))
    found = {key.strip(): value.strip() for key, _, value in pairs}
    # `Parent` is a list, which has to be split before its commas are unescaped.
    return {key: value if key == "Parent" else _unescaped(value) for key, value in found.items()}
