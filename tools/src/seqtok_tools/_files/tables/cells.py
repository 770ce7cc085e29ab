"""Decides what a column of a text table holds, from all of its cells, and converts them to that.

A column is text unless every cell can be read as the same other type with its value unchanged.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..missing import MISSING

_BLANK = "|".join(["", "NA", "n/a", *sorted(MISSING)])
_FLAG = "(?i:true|false)"
_DIGITS = "(0|[1-9][0-9]*)"  # with a leading zero, it is a code
_WHOLE = f"[-+]?{_DIGITS}"
_DECIMAL = rf"[-+]?(({_DIGITS}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))"
_INFINITE_OR_ZERO = r"[-+]?((?i:inf|infinity)|[0.]+([eE].*)?)"
_CODE = "[0-9]+[eE][0-9]+"  # such as the PDB entry 1E10
_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})?"  # where the decimal mark is a comma
_LEAST_FLOAT, _GREATEST_FLOAT = 2.3e-308, 1.7e308  # in size, at full precision


class Evidence:
    """What the cells of one column, seen so far, could all be."""

    def __init__(self) -> None:
        self._types = [pa.bool_(), pa.int64(), pa.float64()]
        self._is_empty = self._has_no_values = True
        self._has_points = False
        self._are_labels = self._are_codes = self._may_be_thousands = True

    def add(self, cells: Any, sequences: Sequence[str | None], delimiter: str) -> None:
        self._is_empty &= cells.null_count == len(cells)
        if not self._types or not len(values := _values(cells).drop_null()):
            return
        self._has_no_values = False
        self._types = [kind for kind in self._types if _fit(values, kind)]
        self._are_codes = self._are_codes and _all_match(values, _CODE)
        self._are_labels = self._are_labels and _are_labels(_values(cells), sequences)
        if self._may_be_thousands and len(dotted := values.filter(_matches(values, r".*\..*"))):
            self._may_be_thousands = delimiter == ";" and _all_match(dotted, _THOUSANDS)
            self._has_points = True

    @property
    def type(self) -> Any:
        """Arrow's null type if every cell is empty."""
        if self._is_empty:
            return pa.null()
        is_doubtful = self._are_codes or (self._has_points and self._may_be_thousands)
        if self._has_no_values or self._are_labels or is_doubtful or not self._types:
            return pa.string()
        return self._types[0]


def converted(cells: Any, kind: Any) -> Any:
    """The cells as a type that their `Evidence` allows."""
    if is_text(kind):
        return cells.cast(kind)
    values = _values(cells)
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if pa.types.is_floating(kind):
        _check_none_is_rounded(values)
    return _parsed(values, kind)


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def without_empty(cells: Any) -> Any:
    """Null for each empty cell."""
    return _null_unless(pc.binary_length(cells).cast(pa.bool_()), cells)


def _values(cells: Any) -> Any:
    """Without the spaces around them, and null for each word that stands for no number."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return _null_unless(pc.invert(_matches(trimmed, _BLANK)), trimmed)


def _parsed(values: Any, kind: Any) -> Any:
    return pc.utf8_ltrim(values, "+").cast(kind)


def _check_none_is_rounded(values: Any) -> None:
    """Raises ``ArrowInvalid`` for a whole number with more digits than a float holds."""
    _parsed(values.filter(_matches(values, _WHOLE)), pa.int64()).cast(pa.float64())


def _null_unless(condition: Any, cells: Any) -> Any:
    return pc.if_else(condition, cells, pa.nulls(len(cells), cells.type))


def _matches(values: Any, pattern: str) -> Any:
    return pc.match_substring_regex(values, f"^(?:{pattern})$")


def _all_match(values: Any, pattern: str) -> bool:
    return bool(pc.all(_matches(values, pattern), min_count=0).as_py())


def _fit(values: Any, kind: Any) -> bool:
    if kind == pa.bool_():
        return _all_match(values, _FLAG)
    try:
        if kind == pa.int64():
            return _all_match(values, _WHOLE) and _parsed(values, kind) is not None
        return _all_match(values, _DECIMAL) and _survive_as_floats(values)
    except pa.ArrowInvalid:  # too many digits
        return False


def _survive_as_floats(values: Any) -> bool:
    """None overflows or vanishes."""
    _check_none_is_rounded(values)
    others = values.filter(pc.invert(_matches(values, _INFINITE_OR_ZERO)))
    sizes = pc.min_max(pc.abs(_parsed(others, pa.float64()))).as_py()
    return not len(others) or _LEAST_FLOAT <= sizes["min"] <= sizes["max"] <= _GREATEST_FLOAT


def _are_labels(values: Any, sequences: Sequence[str | None]) -> bool:
    """Whether each cell has one digit for each residue, with or without gaps and stops."""
    if not _all_match(values, "[0-9]+"):
        return False
    rows = zip(pc.binary_length(values).to_pylist(), sequences, strict=True)
    return all(
        size in (len(text), len("".join(text.split())), sum(map(str.isalpha, text)))
        for size, text in rows
        if size and text
    )
