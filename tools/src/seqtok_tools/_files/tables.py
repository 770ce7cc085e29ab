"""Reads CSV, TSV and Parquet files that have a column of sequences."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from . import block
from .block import Block, Dialect, FileError
from .columns import id_column, is_sequence, names_a_sequence, sequence_column
from .plain import numbers, whole_lines

DELIMITERS = "\t,;"
_SAMPLE_ROWS = 100
_UNIT = re.compile(r"|aa|nt|bp|[(\[].*[)\]]")
_MISSING = {"nan", "NaN", "None", "null", "NULL", "N/A", "#N/A", "<NA>"}  # NA and NAN are peptides
_TOTALS = ("total", "totals", "sum", "mean", "average")


def _block(first: int, ids: list[str] | None, cells: list[str | None], dialect: Dialect) -> Block:
    if not dialect.free_text:
        cells = [cell if not cell or cell.isalpha() else "".join(cell.split()) for cell in cells]
    return (
        Block(cells, partial(numbers, first, len(cells))) if ids is None else Block.of(ids, cells)
    )


def _delimiter(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells, above one."""

    def agreement(delimiter: str) -> tuple[int, int]:
        rows = _cells(lines, "\t") if delimiter == "\t" else csv.reader(lines, delimiter=delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(DELIMITERS, key=agreement)


def _header_row(rows: list[list[str]], column: str | None) -> int:
    """Where the table starts, below any title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    full = [i for i, count in enumerate(filled) if count >= min(usual, 2)]
    first = next(i for i in full if filled[i] >= usual - 1)
    for i, row in enumerate(rows):
        if column is not None and column.strip().lower() in (cell.strip().lower() for cell in row):
            return i
        if (
            column is None
            and i > first
            and any(len(c) > 4 and is_sequence(c) and not names_a_sequence(c) for c in row)
        ):
            break  # the data has begun, and a cell such as "matrix protein" is not a column's name
        widest = filled[i] > max(filled[:i], default=0)
        if column is None and i in full and widest and any(map(names_a_sequence, row)):
            return i
    return first


def _cells(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter != "\t":
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    return map(_tabbed, lines)


def _tabbed(line: str) -> list[str]:
    """Most programs write tabs with no quoting, so a stray quote must not join two rows."""
    try:
        return next(csv.reader([line], delimiter="\t", strict=True))
    except csv.Error:
        return line.rstrip("\r\n").split("\t")


def read_delimited(
    chunks: Iterable[bytes], dialect: Dialect, column: str | None
) -> Iterator[Block]:
    csv.field_size_limit(max(csv.field_size_limit(), (1 << 31) - 1))
    texts = (io.StringIO(text.decode(errors="replace"), newline="") for text in whole_lines(chunks))
    lines = chain.from_iterable(texts)
    opening = list(islice(lines, _SAMPLE_ROWS))
    try:
        reader = _cells(chain(opening, lines), _delimiter(opening))
        rows = (row for row in reader if any(map(str.strip, row)) and not _is_comment(row, dialect))
        yield from _read_rows(rows, dialect, column)
    except csv.Error as error:
        raise FileError(f"the table is cut short or its quotes do not match ({error}).") from error


def _is_comment(row: list[str], dialect: Dialect) -> bool:
    return len(row) == 1 and row[0].startswith("#") and b"#" in dialect.comments


def _read_rows(rows: Iterator[list[str]], dialect: Dialect, column: str | None) -> Iterator[Block]:
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return
    header, *sample = sample[_header_row(sample, column) :]
    names = [cell.strip() for cell in header]
    columns = [[row[i] for row in sample or [header] if i < len(row)] for i in range(len(names))]
    chosen = sequence_column(names, columns, column)
    ids_at, title = id_column(names, chosen), names[chosen]
    if column is None and ids_at is None and is_sequence(title) and not names_a_sequence(title):
        if len(title) < 10:
            raise FileError(
                f"{title!r} could be a header or a sequence. Add a header, or pass column=."
            )
        sample, header, ids_at = [header, *sample], [], 0 if chosen else None
    width = max(i for i, name in enumerate(names) if name or i == chosen) + 1

    count, size = 0, 0
    ids: list[str] = []
    cells: list[str | None] = []
    for row in chain(sample, rows):
        if len(row) != width and (len(row) < width or any(map(str.strip, row[len(names) :]))):
            problem = f"this row has {len(row)} cells, and the header has {width}."
            raise FileError(problem, index=count + len(cells))
        if row == header:  # of a second table, joined on
            continue
        label, cell = row[ids_at or 0].strip(), row[chosen].strip()
        if label.lower() in _TOTALS and (not cell or cell.istitle()):
            continue
        if not label and ids_at is not None and _UNIT.fullmatch(cell):
            continue
        ids.append(label)
        cells.append(None if cell in _MISSING else cell)
        size += len(cell) + 64
        if size > block.BLOCK_BYTES:
            yield _block(count, None if ids_at is None else ids, cells, dialect)
            count, size, ids, cells = count + len(cells), 0, [], []
    if cells:
        yield _block(count, None if ids_at is None else ids, cells, dialect)


def read_parquet(path: Path, dialect: Dialect, column: str | None) -> Iterator[Block]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(
            path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            names = file.schema_arrow.names
            opening = next(file.iter_batches(8), None)
            if opening is None:
                return
            sample = [list(map(_as_text, values.to_pylist())) for values in opening.columns]
            chosen = sequence_column(
                names, [[cell or "" for cell in cells] for cells in sample], column
            )
            ids_at = id_column(names, chosen)
            wanted = [names[i] for i in (chosen, ids_at) if i is not None]
            longest = max(len(cell or "") for cell in sample[chosen])
            count = 0
            for batch in file.iter_batches(block.BLOCK_BYTES // (longest + 64) + 1, columns=wanted):
                cells, *ids = (batch[name].to_pylist() for name in wanted)
                texts = [cell if type(cell) is str else _as_text(cell) for cell in cells]
                labels = (
                    [_as_text(i) or ("" if i is None else str(i)) for i in ids[0]] if ids else None
                )
                yield _block(count, labels, texts, dialect)
                count += len(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise FileError(f"the Parquet file is cut short or corrupt ({error}).") from error


def _as_text(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return cell if isinstance(cell, str) else None
