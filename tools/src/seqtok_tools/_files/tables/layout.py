"""Works out, from a table's opening rows, where its data starts and which cells to read."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seqtok import sequences

from ..block import FileError
from .columns import could_be_sequence, id_column, names_ids, names_sequences, sequence_column

DELIMITERS = "\t,;"
Row = list[str]

_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?%?")
_UNIT_WORDS = "amino ?acids?|residues?|bases|base pairs|nucleotides?|letters|text|string"
# The words are not in upper case, as a peptide would be.
_UNIT = re.compile(rf"|aa|nt|bp|(?!.[A-Z])(?i:{_UNIT_WORDS})|[(\[].*[)\]]")
_STANDARD = re.compile(r"[ACDEFGHIKLMNPQRSTVWY*\s-]+|[ACGU\s]+", re.I)


class Layout(NamedTuple):
    names: Row
    """The header's cells. Empty strings if there is no header."""
    sequences: int
    ids: int | None
    above: int
    """How many rows stand above the data: titles, the header, and a row of units."""
    is_upper: bool
    """Whether most of the opening sequences are in upper case."""
    units: Row | None = None

    @property
    def column(self) -> str:
        return self.names[self.sequences] or f"column {self.sequences + 1}"


def split(lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The cells of each row. Raises ``csv.Error`` for quotes that do not match."""
    csv.field_size_limit(max(csv.field_size_limit(), (1 << 31) - 1))
    if delimiter == "\t":
        return map(_tabbed, lines)
    return csv.reader(lines, delimiter=delimiter, strict=strict)


def _tabbed(line: str) -> Row:
    """Most programs write tabs with no quoting, so a stray quote must not join two rows."""
    try:
        return next(csv.reader([line], delimiter="\t", strict=True), [])
    except csv.Error:
        return line.rstrip("\r\n").split("\t")


def delimiter_of(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells, above one. Tabs win a tie."""

    def agreement(delimiter: str) -> tuple[int, bool, int]:
        widths = Counter(len(row) for row in split(lines, delimiter, False) if len(row) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return count, delimiter == ("\t" if count else ","), width

    return max(DELIMITERS, key=agreement)


def layout_of(rows: list[Row], wanted: str | None, free_text: bool) -> Layout:
    """``rows`` are the opening rows that hold anything."""
    rows = [[cell.strip() for cell in row] for row in rows]
    top = _top_row(rows, wanted)
    names, below = rows[top], rows[top + 1 :]
    columns = [[row[i] for row in below or [names] if i < len(row)] for i in range(len(names))]
    chosen = sequence_column(names, columns, wanted, free_text)
    is_upper = 2 * sum(map(str.isupper, columns[chosen])) >= len(columns[chosen])
    if wanted is None and not free_text and _is_data(names, columns, chosen):
        return Layout([""] * len(names), chosen, 0 if chosen else None, top, is_upper)
    ids = id_column(names, chosen)
    if below and not free_text and _gives_units(below, chosen, ids):
        return Layout(names, chosen, ids, top + 2, is_upper, below[0])
    return Layout(names, chosen, ids, top + 1, is_upper)


def _top_row(rows: list[Row], wanted: str | None) -> int:
    """Where the table starts, below any title. A title has fewer cells than the table's rows."""
    for number, row in enumerate(rows) if wanted is not None else ():
        if (wanted or "").strip().lower() in map(str.lower, row):
            return number
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    several = min(usual, 2)
    # A header may leave one name blank, as pandas does for its index.
    first_full = next(i for i, count in enumerate(filled) if count >= max(usual - 1, several))
    for number, row in enumerate(rows):
        if number > first_full and any(map(_is_a_value, row)):
            break  # so a cell such as "matrix protein" is not a column's name
        is_widest_yet = filled[number] > max(filled[:number], default=several - 1)
        if is_widest_yet and filled[number] >= several and any(map(names_sequences, row)):
            return number
        if any(map(_is_plainly_a_sequence, row)):  # the data has begun
            return min(number, first_full)
    return first_full


def _is_a_value(cell: str) -> bool:
    is_peptide = len(cell) > 4 and cell.isupper() and _is_standard(cell)
    return bool(_NUMBER.fullmatch(cell)) or (is_peptide and not names_sequences(cell))


def _is_plainly_a_sequence(cell: str) -> bool:
    start = cell[:1000]
    if not could_be_sequence(start) or names_sequences(start):
        return False
    if " " in start:
        return bool(sequences.kmer_size(start))
    return len(start) >= 20 or (len(start) >= 10 and start.isupper() and _is_standard(start))


def _is_standard(cell: str) -> bool:
    return bool(_STANDARD.fullmatch(cell))


def _is_data(top: Row, columns: list[list[str]], chosen: int) -> bool:
    """Whether a table's top row is a record, and not a header. An error if there is no telling."""
    cell = top[chosen]
    if any(map(names_ids, top)) or not could_be_sequence(cell):
        return False
    if _is_plainly_a_sequence(cell):
        return True
    others = [(top[i], cells) for i, cells in enumerate(columns) if i != chosen and any(cells)]
    if names_sequences(cell):
        if cell.isupper() and _is_standard(cell) and _are_values(others):  # such as PEPTIDE
            raise _header_or_sequence(cell)
        return False
    over_numbers = [name for name, cells in others if name and _are_numbers(cells)]
    if not all(map(_NUMBER.fullmatch, over_numbers)):
        return False
    like_the_rest = all(_shape(name) in map(_shape, cells) for name, cells in others)
    if others and _is_standard(cell) and (over_numbers or like_the_rest):
        return True
    stands_out = not cell.isupper() and all(below == below.upper() for below in columns[chosen])
    if stands_out and not _is_standard(cell):
        return False
    raise _header_or_sequence(cell)


def _header_or_sequence(cell: str) -> FileError:
    shown = repr(cell[:80])
    return FileError(f"{shown} could be a header or a sequence. Add a header, or pass column=.")


def _are_values(tops: list[tuple[str, list[str]]]) -> bool:
    """Whether each top cell is like the cells under it, and one has a digit, as few names do."""

    def is_alike(top: str, cells: list[str]) -> bool:
        is_number = _NUMBER.fullmatch(top) and _are_numbers(cells)
        return bool(is_number) or _shape(top) in map(_shape, cells)

    has_digit = any(re.search(r"\d", top) for top, _ in tops)
    return has_digit and all(is_alike(top, cells) for top, cells in tops)


def _are_numbers(cells: list[str]) -> bool:
    """Most of them: a column of numbers may have a unit, or a gap."""
    filled = list(filter(None, cells))
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def _shape(cell: str) -> str:
    """A cell with each letter as its case, and each number as one digit."""
    return re.sub("[A-Z]", "A", re.sub("[a-z]", "a", re.sub(r"\d+", "0", cell)))


def _gives_units(rows: list[Row], chosen: int, ids: int | None) -> bool:
    """Whether the first row under the header gives units, such as ``aa`` and ``kDa``."""
    width = max(chosen + 1, *map(len, rows))
    first, *later = ([*row, *[""] * (width - len(row))] for row in rows)
    if not _UNIT.fullmatch(first[chosen]):
        return False
    over_numbers = any(
        cell and not _NUMBER.fullmatch(cell) and _are_numbers([row[i] for row in later])
        for i, cell in enumerate(first)
        if i != ids
    )
    if ids is not None and ids < len(first) and first[ids]:
        return over_numbers and bool(first[chosen]) and bool(_UNIT.fullmatch(first[ids]))
    others_are_upper = all(row[chosen] == row[chosen].upper() for row in later)
    return over_numbers or (bool(first[chosen]) and (others_are_upper or first[chosen][0] in "(["))
