"""Reads CSV and TSV files.

Arrow parses a stretch of the file whose rows are all plainly records. Any other stretch is gone
through row by row, which is where the rules are.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

import seqtok

from ..block import Block, Columns, Dialect, FileError, not_utf8
from ..lines import as_arrow
from ..plain import numbers
from ..stream import ahead
from . import totals
from .arrow import as_strings, block_of
from .cells import without_empty
from .columns import kept_column
from .layout import Layout, Row, delimiter_of, layout_of, split

_SAMPLE_ROWS = 100
_SAMPLE_BYTES = 1 << 18
_SHORT = 60  # a longer cell is no name, unit or blank
_SPACE_BEFORE_QUOTE = re.compile(r'(?:^|(?<=[,;])) +(?="(?:[^"]|"")*" *(?:[,;]|$))')


def read_delimited(
    chunks: Iterable[bytes], dialect: Dialect, column: str | None, keep: Sequence[str], name: str
) -> Iterator[Block]:
    table = _Table(dialect, column, keep, "\t" if name == "tsv" else None)
    return ahead(_blocks(table, chunks))


def _blocks(table: _Table, chunks: Iterable[bytes]) -> Iterator[Block]:
    """Cut the file at line ends. A stretch that ends inside quotes waits for more."""
    waiting, wanted = bytearray(), _SAMPLE_BYTES
    for chunk in chain(chunks, [None]):
        waiting += b"\n" if chunk is None else chunk
        if chunk is not None and len(waiting) < wanted:
            continue
        end = waiting.rfind(b"\n") + 1 or waiting.rfind(b"\r") + 1
        found = table.read(bytes(memoryview(waiting)[:end]), is_last=chunk is None) if end else None
        if found is None:
            wanted = 2 * len(waiting)
            continue
        del waiting[:end]
        wanted = 0
        if len(found.inputs):
            yield found


def _lines(stretch: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(stretch), "utf-8", "surrogateescape", newline="")


class _Table:
    def __init__(
        self, dialect: Dialect, column: str | None, keep: Sequence[str], delimiter: str | None
    ) -> None:
        self._dialect, self._column, self._delimiter = dialect, column, delimiter
        self._keep = keep
        self._layout: Layout | None = None
        self._count = 0

    def read(self, stretch: bytes, is_last: bool) -> Block | None:
        """The records of the next stretch, or ``None`` if it must be longer."""
        try:
            layout, start = (self._layout, 0) if self._layout else self._look(stretch)
            if layout is None or (not self._layout and start == len(stretch) and not is_last):
                return None
            data = stretch[start:]
            found = self._by_arrow(data, layout) or self._by_rows(data, layout)
        except csv.Error as error:
            if not is_last and "end of data" in str(error):
                return None
            raise FileError(
                f"the table is cut short or its quotes do not match ({error})."
            ) from error
        self._layout = layout
        self._count += len(found.inputs)
        return found

    def _look(self, stretch: bytes) -> tuple[Layout | None, int]:
        """The table's layout, and the byte at which its data starts."""
        self._delimiter = self._delimiter or delimiter_of([*islice(_lines(stretch), _SAMPLE_ROWS)])
        used, ends, rows = 0, [0], []

        def counted(lines: Iterator[str]) -> Iterator[str]:
            nonlocal used
            for line in lines:
                used += len(line.encode(errors="surrogateescape"))
                yield line

        for row in islice(self._rows(counted(_lines(stretch))), _SAMPLE_ROWS):
            rows.append(row)
            ends.append(used)
        if not rows:
            return None, 0
        layout = layout_of(rows, self._column, self._dialect.free_text)
        return layout, ends[layout.above]

    def _rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """The rows that hold anything but a comment."""
        spaced = (_SPACE_BEFORE_QUOTE.sub("", line) if ' "' in line else line for line in lines)
        takes_comments = b"#" in self._dialect.comments and not self._dialect.free_text
        for row in split(lines if self._delimiter == "\t" else spaced, self._delimiter or ","):
            is_comment = takes_comments and len(row) == 1 and row[0].startswith("#")
            if any(map(str.strip, row)) and not is_comment:
                yield row

    def _by_rows(self, data: bytes, layout: Layout) -> Block:
        ids: list[str] = []
        cells: list[str] = []
        free_text = self._dialect.free_text
        kept: dict[int, list[str]] = {at: [] for at in self._kept_places(layout)}
        for row in self._rows(_lines(data)):
            index = self._count + len(cells)
            if not _is_a_record(row, layout, index, free_text):
                continue
            cell = row[layout.sequences]
            ids.append("" if layout.ids is None else row[layout.ids].strip())
            cells.append(cell if free_text else cell.strip())
            if not (seqtok.is_utf8(ids[-1]) and seqtok.is_utf8(cell)):
                raise not_utf8("its id or its text", index)
            for at, column in kept.items():
                if not seqtok.is_utf8(row[at]):
                    raise not_utf8(f"its cell under {layout.names[at]!r}", index)
                column.append(row[at])
        found = Block.of(ids, cells)
        if layout.ids is None:
            found = Block(cells, partial(numbers, self._count, len(cells)))
        arrays = [as_strings(seqtok.Texts.of(kept[at])) for at in self._kept_places(layout)]
        return found._replace(column=layout.column, columns=self._columns(arrays))

    def _kept_places(self, layout: Layout) -> list[int]:
        return [kept_column(layout.names, name) for name in self._keep]

    def _columns(self, arrays: list[pa.Array]) -> Columns | None:
        if not arrays:
            return None
        cells = pa.RecordBatch.from_arrays([*map(without_empty, arrays)], self._keep)
        return Columns(cells, self._delimiter)

    def _by_arrow(self, data: bytes, layout: Layout) -> Block | None:
        quoted = b'"' in data
        odd_quotes = quoted and (self._delimiter == "\t" or data.count(b'"') % 2 or b' "' in data)
        comments = len(layout.names) == 1 and b"#" in data
        if not data or odd_quotes or comments or self._dialect.free_text:
            return None
        names = [str(i) for i in range(len(layout.names))]
        own = [names[i] for i in (layout.sequences, layout.ids) if i is not None]
        kept = [names[i] for i in self._kept_places(layout)]
        wanted = list(dict.fromkeys([*own, *kept]))
        whole = min(len(data) + 1, (1 << 31) - 1)
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(use_threads=False, block_size=whole, column_names=names),
                arrow_csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=quoted),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pa.large_binary()),
                ),
            )
            arrays = [table[name].combine_chunks().cast(pa.large_string()) for name in kept]
        except pa.ArrowException:  # rows of several widths, or a kept cell that is not UTF-8
            return None
        cells, *ids = (table[name].combine_chunks() for name in own)
        found = block_of(cells, ids[0] if ids else None, self._count, layout.column)
        if not _are_all_records(cells, found, layout):
            return None
        return found._replace(columns=self._columns(arrays))


def _are_all_records(cells: pa.Array, found: Block, layout: Layout) -> bool:
    """Whether `_is_a_record` is sure to hold: each cell is long, or upper case and no word."""
    short = np.flatnonzero(seqtok.Texts.of(found.inputs).lengths <= _SHORT)
    if not len(short):
        return True
    words = cells.take(as_arrow(short)).view(pa.large_string())
    if not pc.all(pc.and_(pc.ascii_is_upper(words), pc.ascii_is_alpha(words))).as_py():
        return False
    names = [name for name in layout.names if name.isupper()]
    doubtful = seqtok.Texts.of([*names, *map(str.upper, totals.WORDS)])
    return not pc.any(pc.is_in(words, as_strings(doubtful))).as_py()


def _is_a_record(row: Row, layout: Layout, index: int, free_text: bool) -> bool:
    """Not for a repeated header, units or totals. An error for a row that fits no column."""
    names, cells = layout.names, [cell.strip() for cell in row]
    needed = max(i for i, name in enumerate(names) if name or i == layout.sequences) + 1
    if len(row) < needed or any(cells[len(names) :]):
        raise FileError(f"this row has {len(row)} cells, and the header has {needed}.", index=index)
    if cells[:needed] == names[:needed] or cells == layout.units:  # of a table that was joined on
        return False
    same_words = sorted(map(str.lower, cells[:needed])) == sorted(map(str.lower, names[:needed]))
    if same_words and (needed > 1 or cells[0].lower() == "sequence"):
        problem = "this row is a header that differs from the first. Keep the tables apart."
        raise FileError(problem, index=index)
    label, cell = cells[layout.ids or 0], cells[layout.sequences]
    if free_text:
        return True
    return not totals.is_total(cells, layout) and bool(cell or layout.ids is None or label)
