"""`Calls`: the first five columns of a VCF, with an entry for each ALT allele."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice
from os import PathLike, fspath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import seqtok
from seqtok import Ragged

from ..._files.block import FileError
from ..._positions import Array
from .htslib import local, quiet_pysam

_COLUMNS = ["CHROM", "POS", "ID", "REF", "ALT"]
_AROUND_FIELDS = ' "'  # spreadsheets quote a field that has a comma
_BLOCK_CHARACTERS = 1 << 20
_BLOCK_RECORDS = 1024
_MOST_DIGITS = 18
_CONTIG = re.compile(r"##contig=<(?=(?:.*?,)??\s*ID=([^,>]+))(?=(?:.*?,)??\s*length=(\d+))")


class Calls:
    """Alleles in the file's order. Only the file's shape has been checked."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = fspath(path)
        self.declared_lengths: dict[str, int] = {}
        """The length of each contig that has one in the header."""
        self._has_header = False
        table = self._read()
        alleles = pc.split_pattern(table["ALT"].combine_chunks(), ",")
        self.rows: Array = pc.list_parent_indices(alleles).to_numpy()
        """Each allele's row, from 0 and without the header."""
        chrom, pos, ref, line = (
            table[name].combine_chunks().take(self.rows) for name in ("CHROM", "POS", "REF", "line")
        )
        self.lines: Array = line.to_numpy()

        contigs = chrom.dictionary_encode()
        self.contig_names: list[str] = contigs.dictionary.to_pylist()
        self.contigs: Array = contigs.indices.to_numpy().astype(np.int64)
        """Places in ``contig_names``."""

        is_number = pc.and_(
            pc.ascii_is_decimal(pos), pc.less_equal(pc.binary_length(pos), _MOST_DIGITS)
        )
        self.has_position: Array = is_number.to_numpy(zero_copy_only=False)
        self.starts: Array = pc.if_else(is_number, pos, "0").cast(pa.int64()).to_numpy() - 1

        ref, alt = _upper_if_letters(ref), _upper_if_letters(alleles.flatten())
        self.refs, self.alts = _as_rows(ref), _as_rows(alt)
        change = pc.binary_join_element_wise(ref, alt, _text(">"))
        self.names: list[str] = pc.binary_join_element_wise(
            chrom, pos, change, _text(":")
        ).to_pylist()

    def __len__(self) -> int:
        return len(self.rows)

    def contig_of(self, allele: int) -> str:
        """An allele's CHROM."""
        return self.contig_names[int(self.contigs[allele])]

    def error(self, line: int, problem: str) -> FileError:
        """An error at a line of the file."""
        return FileError(f"{self.path}, line {line}: {problem}")

    def _read(self) -> pa.Table:
        tables, lines_read = [self._table_of(_lines_of(""), 0)], 0
        for lines in map(_lines_of, _blocks_of_lines(self.path)):
            tables.append(self._table_of(lines, lines_read))
            lines_read += len(lines)
        table = pa.concat_tables(tables)
        if not len(table) and not self._has_header:
            raise FileError(f"{self.path}: the file has no #CHROM line and no variants.")
        return table

    def _table_of(self, lines: pa.Array, lines_before: int) -> pa.Table:
        """The rows among some lines. The other lines are read as the header."""
        fields = pc.split_pattern(lines, "\t", max_splits=5)
        firsts = _column(fields, "CHROM")
        has_columns = pc.list_value_length(fields).to_numpy() >= len(_COLUMNS)
        has_name = pc.binary_length(firsts).to_numpy() > 0
        is_comment = pc.starts_with(firsts, "#").to_numpy(zero_copy_only=False)
        is_marked = pc.starts_with(firsts, "\ufeff").to_numpy(zero_copy_only=False)
        is_row = has_columns & has_name & ~is_comment & ~is_marked
        for other in np.flatnonzero(~is_row).tolist():
            self._read_header(lines[other].as_py(), lines_before + other + 1)
        fields = fields if is_row.all() else fields.filter(is_row)
        columns = {name: _column(fields, name) for name in _COLUMNS if name != "ID"}
        return pa.table(columns | {"line": np.flatnonzero(is_row) + lines_before + 1})

    def _read_header(self, line: str, number: int) -> None:
        text = line.strip(_AROUND_FIELDS + "\t\ufeff")
        if contig := _CONTIG.match(text):
            self.declared_lengths[contig[1]] = int(contig[2])
        elif text.upper().startswith("#CHROM"):
            self._has_header = True
            found = [name.strip(_AROUND_FIELDS) for name in text[1:].upper().split("\t", 5)[:5]]
            if found != _COLUMNS:
                raise self._not_vcf(number, text)
        elif text and not text.startswith("#"):
            raise self._not_vcf(number, text)

    def _not_vcf(self, number: int, text: str) -> FileError:
        if "\0" in text:
            return self.error(number, "this is not UTF-8 text. Save the VCF as UTF-8.")
        return self.error(
            number,
            f"a VCF's columns start with {', '.join(_COLUMNS)}, and have tabs between them, but "
            f"this line is {text[:60]!r}.",
        )


def _blocks_of_lines(path: str) -> Iterator[str]:
    with seqtok.open_file(path) as content:
        is_binary = content.read(4) == b"BCF\2"
    if is_binary:
        yield from _blocks_of_bcf(path)
        return
    with seqtok.open_file(path) as content:
        # Only the columns that are not read, such as INFO, may have more than ASCII.
        text = io.TextIOWrapper(content, "utf-8-sig", "replace")  # type: ignore[type-var]
        while block := text.read(_BLOCK_CHARACTERS):
            yield block + text.readline()


def _blocks_of_bcf(path: str) -> Iterator[str]:
    try:
        with (
            quiet_pysam() as pysam,
            open(local(path), "rb") as stored,
            pysam.VariantFile(stored, drop_samples=True) as records,
        ):
            yield str(records.header)
            while block := "".join(map(str, islice(records, _BLOCK_RECORDS))):
                yield block
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: the file is cut short or corrupt ({error}).") from error


def _lines_of(block: str) -> pa.Array:
    whole = pa.array([block.removesuffix("\n")], pa.large_string())
    return pc.split_pattern(whole, "\n").flatten()


def _column(fields: pa.Array, name: str) -> pa.Array:
    return pc.ascii_trim(pc.list_element(fields, _COLUMNS.index(name)), _AROUND_FIELDS)


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _upper_if_letters(alleles: pa.Array) -> pa.Array:
    """A breakend names a contig, whose case matters."""
    return pc.if_else(pc.ascii_is_alpha(alleles), pc.ascii_upper(alleles), alleles)


def _as_rows(texts: pa.Array) -> Ragged:
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return Ragged(np.frombuffer(data or b"", np.uint8), edges)
