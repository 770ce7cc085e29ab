"""Checks the ids that callers pass, in any shape, against the vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from operator import index as as_int
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array, lengths_of
from .._errors import InvalidInputError, OptionError
from .._spec import Spec
from .._template import Frame
from .inputs import as_batch
from .truncation import Cut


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
        offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
        return Ragged(matrix.astype(narrow, order="C").ravel(), offsets)
    ragged = rows if isinstance(rows, Ragged) else _join_rows(as_batch(rows), narrow)
    if ragged.ids.dtype == narrow and ragged.highest() < len(spec.tokens):
        return ragged
    try:
        return ragged.with_ids(as_ids(ragged.ids, spec).astype(narrow, copy=False))
    except InvalidInputError as error:
        if error.position:
            error.index = int(ragged.row_of(error.position - 1))
            error.position -= int(ragged.offsets[error.index])
        raise


def as_bare_rows(rows: Any, spec: Spec, frame: Frame) -> Ragged:
    """As `as_rows`, for rows that are yet to be put in ``frame`` and padded."""
    bare = as_rows(rows, spec)
    filled = (bare.lengths > 0).nonzero()[0]
    firsts, lasts = bare.ids[bare.offsets[filled]], bare.ids[bare.offsets[filled + 1] - 1]
    pad = [spec.id_of("pad")] if spec.has_own("pad") else []
    finished = np.zeros(len(filled), bool)
    for ends, unwanted in ((firsts, frame.head[:1]), (lasts, frame.tail[-1:])):
        for i in (*unwanted, *pad):
            finished |= ends == i
    if finished.any():
        raise InvalidInputError(
            "this row already has special tokens or padding, and would get them twice. "
            "For such rows use pad, or encode them with add_special_tokens=False.",
            index=int(filled[finished.argmax()]),
        )
    return bare


def as_pieces(pieces: Any, rows: Ragged) -> Cut:
    """Pieces of ``rows``, given as the row, the start and the end of each."""
    chosen, starts, ends = (np.asarray(column, np.int64) for column in pieces)
    known = ((chosen >= 0) & (chosen < len(rows))).all()
    if not (known and ((starts >= 0) & (starts <= ends) & (ends <= rows.lengths[chosen])).all()):
        raise OptionError("Each of the pieces must lie within one of the rows.")
    return Cut(chosen, starts, ends - starts)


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
