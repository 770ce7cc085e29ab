"""Tells a file's format from its start, and refuses what would only seem to be one of ours."""

from __future__ import annotations

import re
from itertools import pairwise

from seqtok import sequences

from .block import Dialect, FileError
from .fasta import tidy
from .tables.columns import names_sequences
from .tables.layout import DELIMITERS

_HEADER = re.compile(rb'(?m)^[ \t\0]*(?:"(?=>))?([>@])')
_RECORD = re.compile(rb"\A\s*[>@].*\n[A-Za-z*-]+\r?(\n|\Z)")
_BARE_SEQUENCE = re.compile(r"[A-Z*-]{2,}|[a-z*-]{2,}|[A-Za-z*-]{20,}|([A-Za-z]{10} )+[A-Za-z*]*")
_SAMPLE_LINES = 100

_NEVER_READ = {
    rb"(\xff\xfe|\xfe\xff)": "UTF-16 text. Save it as UTF-8",
    rb"PK\x03\x04": "a ZIP archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"BAM\x01|BCF\x02|CRAM[\x02\x03]": "a BAM, CRAM or BCF file. Convert it to FASTA or FASTQ",
    rb"[^\0]{0,200}\0(?![>\r\n])[^\0]{0,200}\0": "not a text file or a Parquet file",
}
_WITH_FORMATS = "Install seqtok-formats and pass format="
_COMMENTS = rb"(?:(?:#|track |browser ).*\n|\r?\n)*+"
_NOT_OURS = {
    rb"\s*(CLUSTAL|MUSCLE |#NEXUS|>(P1|F1|DL|DC|RL|RC);)": (
        "a Clustal, NEXUS or PIR file. Convert it to FASTA"
    ),
    rb"\s*# STOCKHOLM": f"a Stockholm file. {_WITH_FORMATS}'stockholm'",
    rb"\s*LOCUS\s": f"an annotated genome, in GenBank form. {_WITH_FORMATS}'genbank' for its DNA",
    rb"##gff-version|" + _COMMENTS + rb"([^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.?]\t": (
        "an annotated genome, in GFF or GTF form, which this tokenizer does not read"
    ),
    rb"##fileformat=VCF|(##.*\n)*#CHROM\t|\S+\t\d+\t\S+\t[ACGTN]+\t\S+\t[\d.]+\t\S+\t\S": (
        "a VCF file, which holds variants and not sequences"
    ),
    rb"@(HD|SQ|RG|PG)\t[A-Z]{2}:|\S+\t\d+\t\S+\t\d+\t\d+\t(\*|(\d+[MIDNSHPX=])+)\t": (
        "a SAM file. Convert it to FASTQ or FASTA"
    ),
    _COMMENTS + rb"(?![A-Za-z]{6,}\t)[\w.|-]+\t\d+\t\d+(\t|\r?\n|\Z)": (
        "a BED file, which holds places and not sequences. If it is a table, pass format='tsv'"
    ),
}


def is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1") and (b"\0" in start or b"\x15" in start)


def refuse_binary(start: bytes) -> None:
    _refuse(start, _NEVER_READ)


def _refuse(start: bytes, formats: dict[bytes, str]) -> None:
    for pattern, what in formats.items():
        if re.match(pattern, start):
            raise FileError(f"this is {what}.")


def name_of(start: bytes, suffix: str, dialect: Dialect, has_column: bool) -> str:
    """The name of the built-in format that a file is in."""
    if not has_column:
        _refuse(start, _NOT_OURS)
    header = _HEADER.search(start)
    at_top = header is not None and not start[: header.start()].strip()
    if suffix in (".csv", ".tsv") and not (at_top and header and header[1] == b">"):
        return "tsv" if suffix == ".tsv" and b"\t" in start else "csv"
    if dialect.free_text and not _RECORD.search(start):  # prose too may start a line with > or @
        return "csv" if has_column else "lines"
    if header and header[1] == b"@" and (at_top or b"\n+" in start):
        return "fastq"
    if any(found[1] == b">" for found in _HEADER.finditer(start)):
        return "a3m" if suffix in (".a3m", ".a2m") else "fasta"
    lines = _sample_lines(start)
    delimited = sum(any(mark in line for mark in DELIMITERS) for line in lines if line[0] != "|")
    if has_column or 2 * delimited > len(lines) or (lines and _is_a_heading(lines[0])):
        return "csv"
    _check_bare_lines(lines)
    return "lines"


def _sample_lines(start: bytes) -> list[str]:
    lines = (line.strip() for line in start.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
    return [line[:1000].decode(errors="replace") for line in lines if line[:1] not in b";#!"]


def _is_a_heading(line: str) -> bool:
    could_be_a_peptide = line.isalpha() and line.isupper() and "SEQUENCE" not in line
    return names_sequences(line.strip('"')) and not could_be_a_peptide


def _check_bare_lines(lines: list[str]) -> None:
    """A list of sequences has no heading, and no names."""
    or_insist = "If each line is a sequence, pass format='lines'."
    if lines and all(map(_starts_with_a_name, lines)):
        raise FileError(
            f"its lines seem to start with names. Save it as FASTA, or as CSV. {or_insist}"
        )
    first, *others = lines or [""]
    letters = re.sub(r"<.*?>|\[.*?\]|\|.*\|", "", first)
    alone_has_lower = letters != letters.upper() and all(o == o.upper() for o in others)
    alone_has_upper = letters.istitle() and all(o == o.lower() for o in others)
    if others and len(first) < 40 and (alone_has_lower or alone_has_upper):
        raise FileError(
            f"its first line is in another case than the rest, so may be a heading. If it is, pass "
            f"column={first!r}. {or_insist}"
        )


def _starts_with_a_name(line: str) -> bool:
    """Whether a line has words that are neither even blocks nor overlapping k-mers."""
    sizes = [len(word) for word in line.split()]
    if len(sizes) < 2 or any(mark in line for mark in "|<["):
        return False
    even = len(set(sizes[:-1])) == 1 and sizes[-1] <= sizes[0]
    blocks = even and (len(sizes) > 2 or sizes[0] in (1, 10))
    return not blocks and not sequences.kmer_size(line, least_evidence=1)


def preamble_of(start: bytes, name: str) -> int:
    """How many bytes of title stand before the first record of a FASTA or FASTQ file."""
    mark = b"@" if name == "fastq" else b">"
    first = next((found for found in _HEADER.finditer(start) if found[1] == mark), None)
    if first is None:
        if _sample_lines(start):
            raise FileError(f"there is no {name.upper()} header at its start.")
        return 0
    if any(_BARE_SEQUENCE.fullmatch(line) for line in _sample_lines(start[: first.start()])):
        raise FileError("a sequence stands before the first header. Give it one, or remove it.")
    return first.start()


def refuse_label_lines(start: bytes, is_whole: bool) -> None:
    """A wrapped sequence's lines have one width. Lines as long as each sequence are labels."""
    widths = set()
    edges = (found.start() for found in _HEADER.finditer(start + b"\n>" * is_whole))
    for begin, end in pairwise(edges):
        _, *lines = filter(None, map(bytes.strip, tidy(start[begin:end]).split(b"\n")))
        sizes = set(map(len, lines))
        if len(lines) < 2 or len(sizes) > 1:
            return
        widths |= sizes
    if len(widths) > 1:
        raise FileError(
            "each record's lines are equally long, so those after the first seem to be labels, "
            "one for each residue. Keep only the headers and the sequences."
        )
