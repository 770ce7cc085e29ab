"""Brings the many shapes that callers pass to one: a batch of strings, or rows of ids."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from operator import index as as_int
from typing import Any

import numpy as np

from ._errors import InvalidInputError
from ._ragged import Array, Ragged, lengths_of
from ._spec import Spec
from ._texts import Texts


def is_text(value: object) -> bool:
    """Whether this is one string: ``str``, ``bytes``, or like Biopython's ``Seq``."""
    return isinstance(value, (str, bytearray)) or hasattr(type(value), "__bytes__")


def as_text(value: Any, index: int | None = None) -> str:
    if isinstance(value, str):
        return value
    if is_text(value):
        return bytes(value).decode(errors="replace")
    shown = f"a {type(value).__name__}" if hasattr(value, "__len__") else repr(value)
    raise InvalidInputError(f"{shown} is not text. Remove it, or fill it in.", index=index)


def as_texts(batch: Sequence[Any]) -> list[str]:
    return [item if type(item) is str else as_text(item, i) for i, item in enumerate(batch)]


def as_sides(text: Any, pair: Any, spec: Spec, words: bool) -> tuple[list[Any], bool]:
    """A call's batch, or the two halves of its pairs, and whether it was given a single input."""
    words = words or spec.kind == "names"
    first, single = _side(text, words)
    if pair is not None:
        second, also_single = _side(pair, words)
        if single != also_single or len(first) != len(second):
            raise InvalidInputError("text and text_pair must hold as many items as each other.")
        return [first, second], single
    if not words and type(first) is not Texts and first and type(first[0]) in (tuple, list):
        for index, item in enumerate(first):
            if type(item) not in (tuple, list) or len(item) != 2:
                problem = "this is not a pair. For lists of tokens, pass is_split_into_words=True."
                raise InvalidInputError(problem, index=index)
        return list(zip(*first, strict=True)), False
    return [first], single


def _side(value: Any, words: bool) -> tuple[Sequence[Any], bool]:
    value = value.item() if getattr(value, "ndim", 1) == 0 else value
    if type(value) is not list and is_text(value):
        return [[as_text(value)] if words else as_text(value)], True
    items = as_batch(value)
    if not words:
        return items, False
    if len(items) and is_text(items[0]):
        return [list(items)], True
    return [item if type(item) is list else _words(item, i) for i, item in enumerate(items)], False


def _words(item: Any, index: int) -> list[Any]:
    if is_text(item) or not isinstance(item, Iterable):
        raise InvalidInputError(f"{item!r} is not a list, as the other items are.", index=index)
    return list(as_batch(item))


def as_batch(value: Any) -> Sequence[Any]:
    """A list, tuple or `Texts`. The items are looked at later, and only if need be."""
    if type(value) in (list, tuple, Texts):
        return value  # type: ignore[no-any-return]
    if hasattr(column := getattr(value, "array", None), "_pa_array"):  # pandas, held in Arrow
        value = column.__arrow_array__()  # type: ignore[union-attr]
    if hasattr(value, "null_count") and hasattr(value, "type"):
        return _from_arrow(value)
    if isinstance(value, (Mapping, Set)) or hasattr(value, "columns"):
        raise InvalidInputError(f"Pass a list or one column, not a {type(value).__name__}.")
    if not isinstance(value, Iterable):
        raise InvalidInputError(f"{value!r} is not text or a batch of texts.")
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _from_arrow(column: Any) -> Sequence[Any]:
    kind = str(column.type)
    if column.null_count or not len(column) or not kind.endswith(("string", "binary")):
        return column.to_pylist()  # type: ignore[no-any-return]
    if hasattr(column, "chunks"):
        if column.num_chunks > 1:
            return _from_arrow(column.cast("large_binary").combine_chunks())
        column = column.chunk(0)
    _, offsets, data = column.buffers()
    edges = np.frombuffer(
        offsets, np.int64 if "large" in kind else np.int32, column.offset + len(column) + 1
    )
    return Texts.from_bytes(Ragged(np.frombuffer(data or b"", np.uint8), edges[column.offset :]))


def as_ids(ids: Any, spec: Spec) -> Array:
    """An integer array of any shape, checked against the vocabulary."""
    array = np.asarray(ids.detach().cpu() if hasattr(ids, "detach") else ids)
    if not array.size:
        return array.astype(spec.dtype)
    if array.dtype.kind not in "iu":
        raise InvalidInputError(f"Ids must be integers, not {array.dtype}.")
    # Seen as unsigned, a negative id is a large one, so one pass finds both faults.
    signed = array.dtype.kind == "i"
    wide = array.astype(np.int64, copy=False).view(np.uint64) if signed else array
    if np.maximum.reduce(wide, None) >= len(spec.tokens):
        *row, column = np.argwhere(np.atleast_1d(wide) >= len(spec.tokens))[0].tolist()
        value, last = np.atleast_1d(array)[(*row, column)], len(spec.tokens) - 1
        problem = f"{value} is not an id of {spec.name}, whose ids are 0 to {last}."
        raise InvalidInputError(problem, index=row[-1] if row else None, position=column + 1)
    return array


def as_rows(rows: Any, spec: Spec) -> Ragged:
    """Rows of ids, checked and narrow, from a matrix, a `Ragged`, or a list of rows."""
    narrow = np.min_scalar_type(len(spec.tokens) - 1)
    if getattr(rows, "ndim", 0) == 2:
        matrix = as_ids(rows, spec)
        lengths = np.full(len(matrix), matrix.shape[1])
        return Ragged.from_lengths(matrix.astype(narrow, order="C").ravel(), lengths)
    if isinstance(rows, Ragged):
        rows = Ragged.view(rows.data, rows.starts, rows.lengths, 0, rows.tight and not rows.room)
    else:
        rows = _join_rows(as_batch(rows), narrow)
    if rows.data.dtype == narrow and rows.highest() < len(spec.tokens):
        return rows  # type: ignore[no-any-return]
    try:
        return Ragged.from_lengths(as_ids(rows.ids, spec).astype(narrow, copy=False), rows.lengths)
    except InvalidInputError as error:
        if error.position:
            error.index = int(rows.offsets.searchsorted(error.position)) - 1
            error.position -= int(rows.offsets[error.index])
        raise


def _join_rows(rows: Sequence[Any], narrow: np.dtype[Any]) -> Ragged:
    try:
        lengths = lengths_of(rows)
        kinds = set(map(type, rows))
        if kinds == {np.ndarray}:
            return Ragged.from_lengths(np.concatenate(rows), lengths)
        if not kinds <= {list, tuple}:
            rows = [row.tolist() if hasattr(row, "tolist") else list(row) for row in rows]
        if narrow == np.uint8:
            try:
                raw = bytearray().join(map(bytearray, rows))
                return Ragged.from_lengths(np.frombuffer(raw, np.uint8), lengths)
            except ValueError:  # an id out of range, which the caller reports with its place
                pass
        flat = np.fromiter(map(as_int, chain.from_iterable(rows)), np.int64)
    except (TypeError, OverflowError) as error:
        raise InvalidInputError(f"Expected rows of integer ids: {error}.") from None
    return Ragged.from_lengths(flat, lengths)
