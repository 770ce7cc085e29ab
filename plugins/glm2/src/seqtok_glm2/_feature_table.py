"""Reads the genes of a GenBank record's feature table, through gb-io.

gb-io takes what it can of a location and drops the rest, as it drops qualifiers that are out of
line. So it is given tidy lines only, and locations pass through it as text.
"""

from __future__ import annotations

import re
import warnings
from collections import Counter
from io import BytesIO
from typing import Any, NamedTuple

from ._genes import Gene, Part, name_of

_FEATURE_INDENT, _QUALIFIER_INDENT = b" " * 5, b" " * 21
_UNTIDY = re.compile(rb"\n(?:(?<=[ \t]\n)|(?! {21}\S| {5}[^\s/]))")
_PLAIN_LOCATION = re.compile(r"(complement\()?(\d+)\.\.(\d+)(?(1)\))")
_LOCATION = "seqtok_location"

_Notes = dict[str, Any]


class _Location(NamedTuple):
    parts: list[Part]
    open_start: bool = False
    open_end: bool = False
    partly_elsewhere: bool = False


class FeatureTable:
    def __init__(self, lines: bytes, circle: int | None) -> None:
        """``circle`` is the number of bases in a circular record."""
        import gb_io

        self._circle = circle
        lines = _tidy(lines)
        # A `gene` feature's place matters only to a trans-spliced gene.
        for kind in (b"CDS", b"gene") if b"/trans_splicing" in lines else (b"CDS",):
            opening = b"\n%b%b " % (_FEATURE_INDENT, kind)
            as_qualifier = b"%-22b1\n%b/%b=" % (opening, _QUALIFIER_INDENT, _LOCATION.encode())
            lines = lines.replace(opening, as_qualifier)
        text = b"LOCUS       x 0 bp DNA linear\nFEATURES             Location/Qualifiers%b\n//\n"
        (record,) = gb_io.load(BytesIO(text % lines))
        self._features = record.features
        self._coding = [feature for feature in self._features if feature.kind == "CDS"]
        self.has_cds = bool(self._coding)

    def kinds(self) -> Counter[str]:
        """How many features there are of each kind, pseudogenes aside."""
        return Counter(f.kind for f in self._features if not _is_pseudogene(_notes(f)))

    def genes(self, code: int | None) -> list[Gene]:
        """``code`` is the genetic code of those that state none."""
        found = []
        for feature in self._coding:
            notes = _notes(feature)
            if not _is_pseudogene(notes):
                found.append(self._gene(feature, notes, code))
        return found

    def _gene(self, feature: Any, notes: _Notes, code: int | None) -> Gene:
        name = name_of(notes)
        location = _location(notes, name, self._circle)
        gene = Gene(name, location.parts, notes.get("translation"))
        if not gene.parts or (location.partly_elsewhere and not gene.translation):
            raise ValueError(f"gene {name!r} lies partly in another record")
        if "trans_splicing" in notes:
            gene.transcripts = self._transcripts(name)
        if gene.translation and not gene.translation.isspace():
            return gene
        table, first_base = notes.get("transl_table"), notes.get("codon_start", "1")
        if first_base not in ("1", "2", "3") or not (table is None or table.isdecimal()):
            raise ValueError(f"gene {name!r} has a /codon_start or /transl_table that is not valid")
        gene.code, gene.phase = code if table is None else int(table), int(first_base) - 1
        gene.open_start, gene.open_end = location.open_start, location.open_end
        exceptions = (q.value or "" for q in feature.qualifiers if q.key == "transl_except")
        gene.exceptions = " ".join(exceptions).replace("\n", "")
        return gene

    def _transcripts(self, name: str) -> list[Part]:
        genes = (_notes(feature) for feature in self._features if feature.kind == "gene")
        own = (notes for notes in genes if name_of(notes) == name)
        return [part for notes in own for part in _location(notes, name, self._circle).parts]


def _tidy(lines: bytes) -> bytes:
    """The lines in UTF-8, each after a line end, in its column and with no space at its end."""
    lines = b"\n" + lines.rstrip()
    if not lines.isascii():
        lines = lines.decode(errors="replace").encode()
    if not _UNTIDY.search(lines):
        return lines
    tidied = [b""]
    for line in lines.expandtabs().split(b"\n"):
        text = line.strip()
        if not text:
            continue
        if text.startswith(b"/") or line.startswith(_QUALIFIER_INDENT):
            tidied.append(_QUALIFIER_INDENT + text)
        elif line.startswith(_FEATURE_INDENT + text):
            tidied.append(_FEATURE_INDENT + text)
        else:
            raise ValueError(
                f"the line {text[:60].decode(errors='replace')!r} is out of place among the "
                "features. Indent a feature by 5 spaces, and its other lines by 21"
            )
    return b"\n".join(tidied)


def _notes(feature: Any) -> _Notes:
    """Each qualifier's first value."""
    return {note.key: note.value for note in reversed(feature.qualifiers)}


def _is_pseudogene(notes: _Notes) -> bool:
    return "pseudo" in notes or "pseudogene" in notes


def _location(notes: _Notes, name: str, circle: int | None) -> _Location:
    text = "".join(notes.get(_LOCATION, "").split())
    if plain := _PLAIN_LOCATION.fullmatch(text):
        start, end = int(plain[2]) - 1, int(plain[3])
        if 0 <= start < end:
            return _Location([Part(start, end, "-" if plain[1] else "+")])
    try:
        return _any_location(text, circle)
    except (ValueError, TypeError, AssertionError):  # Biopython raises each of them
        raise ValueError(f"gene {name!r} has the location {text!r}, which cannot be read") from None


def _any_location(text: str, circle: int | None) -> _Location:
    from Bio import BiopythonWarning
    from Bio.SeqFeature import ExactPosition, Location

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonWarning)
        parts = Location.fromstring(text, circle, circular=circle is not None).parts
    first, last = parts[0], parts[-1]
    start = first.end if first.strand == -1 else first.start
    end = last.start if last.strand == -1 else last.end
    here = [
        Part(int(p.start), int(p.end), "-" if p.strand == -1 else "+") for p in parts if not p.ref
    ]
    is_exact = isinstance(start, ExactPosition), isinstance(end, ExactPosition)
    return _Location(here, not is_exact[0], not is_exact[1], len(here) < len(parts))
