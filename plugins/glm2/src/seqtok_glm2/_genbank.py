"""Reads GenBank files: cuts them into records, and each into its name, features and bases."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

import seqtok

from ._codes import GeneticCode, code_of
from ._faults import checked_name, faults_in
from ._feature_table import FeatureTable
from ._genes import Annotated, checked_dna, require_cds

_BLOCK = 1 << 20
_END = b"\n//"
_FIRST_LINE = re.compile(rb"^[/ \t]*(?:\xef\xbb\xbf)*(LOCUS\s.*)", re.M)
_LOCUS = re.compile(r"LOCUS(.*\d) ?bp\b(.*)")
_AFTER_FEATURES = re.compile(rb"\n(?:BASE COUNT|CONTIG|WGS|TSA|TLS)\b")
_NOT_BASES = (string.digits + string.whitespace).encode()
_PADDING = string.whitespace.encode() + b"/\0\x1a"


def read_genbank(path: Path, codes: GeneticCode | None) -> Iterator[Annotated]:
    has_cds, kinds = False, Counter[str]()
    with faults_in(path), seqtok.open_file(path) as file:
        for text in _records(file):
            record, features = _record(path, text, codes)
            has_cds = has_cds or features.has_cds
            if not has_cds:
                kinds += features.kinds()
            yield record
        if not has_cds:
            require_cds(kinds)


def _records(file: BufferedIOBase) -> Iterator[bytes]:
    """Each record up to its ``//``. Going by lines would take as long as all the rest does."""
    pending = bytearray()
    while block := file.read(_BLOCK):
        searched = max(len(pending) - len(_END), 0)
        pending += block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        while (end := pending.find(_END, searched)) >= 0:
            yield bytes(pending[:end])
            del pending[: end + len(_END)]
            searched = 0
    if rest := pending.strip(_PADDING):
        raise ValueError(f"the record that starts {_shown(rest)} is cut short: it has no '//'")


def _shown(text: bytes | bytearray) -> str:
    return repr(" ".join(text.lstrip()[:60].decode("utf-8-sig", "replace").split()))


def _record(path: Path, text: bytes, codes: GeneticCode | None) -> tuple[Annotated, FeatureTable]:
    first = _FIRST_LINE.search(text)
    if not first:
        raise ValueError(f"the record that starts {_shown(text)} has no LOCUS line")
    annotation, _, origin = text.partition(b"\nORIGIN")
    header, _, table = annotation[first.end() :].partition(b"\nFEATURES")
    letters = origin.partition(b"\n")[2].translate(None, _NOT_BASES)
    if b"\nLOCUS " in header or b"LOCUS" in letters:
        raise ValueError(f"the record that starts {_shown(first[1])} is cut short: it has no '//'")
    if b"\n     CDS " in header:
        raise ValueError(f"the record that starts {_shown(first[1])} has no FEATURES line")
    name, circular = _locus(first[1], len(letters))
    name = checked_name(_accession(header) or name)
    if after := _AFTER_FEATURES.search(table):
        table = table[: after.start()]
    with faults_in(path, name):
        dna = checked_dna(letters.decode(errors="replace"))
        features = FeatureTable(table.partition(b"\n")[2], len(dna) if circular else None)
        return Annotated(name, dna, circular, features.genes(code_of(name, codes))), features


def _locus(line: bytes, size: int) -> tuple[str, bool]:
    """The name, and whether it is circular. Programs write this line every which way."""
    locus = _LOCUS.match(line[:1000].decode(errors="replace"))
    if not locus or not size:
        raise ValueError(f"{_shown(line)} has no bases. Download the record with its sequence")
    if not locus[1].endswith(str(size)):
        raise ValueError(f"{_shown(line)} has {size} bases, which is not what it states")
    return locus[1].removesuffix(str(size)).strip(), "circular" in locus[2].lower()


def _accession(header: bytes) -> str | None:
    for field in (rb"\nVERSION[ \t]+(\S+)", rb"\nACCESSION[ \t]+([^\s;]+)"):
        found = re.search(field, header)
        if found and found[1].strip(b".") not in (b"", b"unknown"):
            return found[1].decode(errors="replace")
    return None
