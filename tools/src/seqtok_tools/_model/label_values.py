"""Reads labels as people hold them: strings of classes, lists of names, or numbers."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from seqtok import IGNORED, InvalidInputError, OptionError, Ragged, Texts

from .arrays import Array, is_tensor

Classes: TypeAlias = str | Sequence[Any] | Mapping[Any, int]
_NO_CLASS = -1


def read_labels(rows: Sequence[Any], classes: Classes | None) -> Ragged:
    """One row of signed integers or floats for each sequence."""
    numbers = None if classes is None else _numbered(classes)
    kinds = set(map(type, rows))
    if numbers is not None and kinds == {str} and (found := _from_letters(rows, numbers)):
        return found
    if kinds not in ({np.ndarray}, {list}):
        rows = [_as_row(row, index, numbers) for index, row in enumerate(rows)]
    if isinstance(next((row[0] for row in rows if len(row)), None), str):
        return _looked_up(rows, numbers)
    labels = _from_numbers(rows)
    if numbers is None:
        return labels
    if not all(isinstance(name, str) for name in numbers):
        return _looked_up([*labels], {IGNORED: IGNORED, **numbers})
    return _within(labels, numbers)


def _numbered(classes: Classes) -> Mapping[Any, int]:
    if isinstance(classes, Mapping):
        if not all(number == IGNORED or number >= 0 for number in classes.values()):
            raise OptionError(f"A class's number is 0 or more, or {IGNORED} to leave it out.")
        return classes
    if not isinstance(classes, Iterable):
        raise OptionError(f"classes must list the classes, such as 'CEH', not be {classes!r}.")
    numbers = {name: number for number, name in enumerate(classes)}
    if len(numbers) != len(classes) or isinstance(classes, (set, frozenset)):
        raise OptionError(f"classes must give each class once, in order, not {classes!r}.")
    return numbers


@lru_cache(8)
def _table(numbers: tuple[tuple[Any, int], ...]) -> bytes | None:
    """From a letter to its class as a signed byte, if every class can be had that way."""
    table = np.full(256, _NO_CLASS, np.int8)
    for name, number in numbers:
        if not (isinstance(name, str) and len(name) == 1 and name.isascii() and number < 128):
            return None
        table[ord(name)] = number
    return table.tobytes()


def _from_letters(rows: Sequence[str], numbers: Mapping[Any, int]) -> Ragged | None:
    """The usual case, at once. `_looked_up` does any other, and says what is wrong."""
    table, texts = _table(tuple(numbers.items())), Texts.of(rows)
    if table is None or not texts.isascii():
        return None
    found = texts.translate(table)
    return None if found.highest() == _NO_CLASS % 256 else found.with_ids(found.ids.view(np.int8))


def _as_row(row: Any, index: int, numbers: Mapping[Any, int] | None) -> Any:
    if isinstance(row, str):  # which may be wrapped, as its sequence may
        return [label for label in row if not label.isspace() or label in (numbers or ())]
    if is_tensor(row):
        row = row.detach().cpu()
        row = (row.double() if row.is_floating_point() else row).numpy()
    if not isinstance(row, Iterable) or getattr(row, "ndim", 1) != 1:
        problem = f"labels are one for each residue, and this sequence has {row!r:.40}."
        raise InvalidInputError(problem, index=index)
    return row if isinstance(row, np.ndarray) else list(row)


def _looked_up(rows: Sequence[Any], numbers: Mapping[Any, int] | None) -> Ragged:
    if numbers is None:
        raise OptionError("Labels that are text need classes=, such as classes='CEH'.")
    found = []
    for index, row in enumerate(rows):
        labels = row.tolist() if isinstance(row, np.ndarray) else row
        try:
            found.append([*map(numbers.__getitem__, labels)])
        except (KeyError, TypeError):
            place = next(at for at, label in enumerate(labels) if label not in [*numbers])
            raise _outside(labels[place], numbers, index, place) from None
    return Ragged.from_rows(found)


def _from_numbers(rows: Sequence[Any]) -> Ragged:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    values = _joined(rows if lengths.all() else [*filter(len, rows)])
    if values is None or values.ndim != 1 or values.dtype.kind not in "biuf":
        values = _joined([_with_nan(row, index) for index, row in enumerate(rows)])
    assert values is not None
    if values.dtype.kind == "f" and (is_missing := np.isnan(values)).any():
        values = np.where(is_missing, IGNORED, values)
        # NaN makes floats of integers, which would then be averaged.
        given = (label for row in rows for label in row)
        has_integers = any(isinstance(label, Integral) and label != IGNORED for label in given)
        values = values.astype(np.int64) if has_integers and not (values % 1).any() else values
    if values.dtype.kind == "f":
        return Ragged.from_lengths(values.astype(np.result_type(values, np.float32)), lengths)
    is_small = -128 <= values.min(initial=0) <= values.max(initial=0) < 128
    return Ragged.from_lengths(values.astype(np.int8 if is_small else np.int64), lengths)


def _joined(rows: Sequence[Any]) -> Array | None:
    """In the first type that takes them all. NumPy is slow to read lists."""
    if np.ndarray in {*map(type, rows)}:
        with suppress(ValueError):
            return np.concatenate(rows)
    else:
        with suppress(TypeError, ValueError):  # whole numbers up to 255
            return np.frombuffer(b"".join(map(bytearray, rows)), np.uint8)
    for code in "bqd":
        with suppress(struct.error, TypeError):
            packed = b"".join([struct.pack(f"{len(row)}{code}", *row) for row in rows])
            return np.frombuffer(packed, code)
    return None


def _with_nan(row: Any, index: int) -> list[Any]:
    """A row with NaN for each missing label. Anything else must be a number."""
    labels = [np.nan if label is None or str(label) == "<NA>" else label for label in row]
    for position, label in enumerate(labels, 1):
        if not isinstance(label, (Real, np.bool_)):
            problem = f"the label {label!r:.40} is not a number. For none, write {IGNORED}."
            raise InvalidInputError(problem, index=index, position=position)
    return labels


def _within(labels: Ragged, numbers: Mapping[Any, int]) -> Ragged:
    """Labels that are the numbers of classes already."""
    outside = labels.ids != IGNORED
    for number in set(numbers.values()):
        outside &= labels.ids != number
    if outside.any():
        place = int(outside.argmax())
        index = int(labels.row_of(place))
        raise _outside(labels.ids.item(place), numbers, index, place - labels.offsets.item(index))
    return labels.with_ids(labels.ids.astype(np.int64)) if labels.ids.dtype.kind == "f" else labels


def _outside(label: Any, numbers: Mapping[Any, int], index: int, place: int) -> InvalidInputError:
    known = ", ".join(repr(name) for name in list(numbers)[:20] if name != IGNORED)
    problem = f"the label {label!r:.40} is not one of the classes: {known}."
    return InvalidInputError(problem, index=index, position=place + 1)
