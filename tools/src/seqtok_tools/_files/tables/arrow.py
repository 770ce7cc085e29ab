"""Takes Arrow columns as the inputs and ids of a block, without a string for each cell."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seqtok import Texts

from ..block import Block, decoded
from ..plain import numbers


def block_of(cells: Any, ids: Any | None, first: int, column: str) -> Block:
    """``first`` is the number of records before these."""
    names = partial(numbers, first, len(cells)) if ids is None else partial(_ids, ids, first)
    if cells.null_count:
        rows = enumerate(cells.cast(pa.large_binary()).to_pylist(), first)
        texts = [None if raw is None else decoded(raw, "its text", i) for i, raw in rows]
        return Block(texts, names, column=column)
    return Block(_texts(cells), names, column=column)


def as_strings(texts: Texts) -> Any:
    """Not ``pa.array``, which imports pandas."""
    rows = texts.as_bytes()
    buffers = [None, pa.py_buffer(rows.offsets), pa.py_buffer(rows.ids)]
    return pa.Array.from_buffers(pa.large_string(), len(rows), buffers)


def _texts(column: Any) -> Texts:
    column = column.cast(pa.large_binary())
    _, offsets, data = column.buffers()
    edges = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    first, end = edges.item(0), edges.item(-1)
    return Texts(np.frombuffer(data or b"", np.uint8)[first:end].data, edges - first)


def _ids(column: Any, first: int) -> Texts:
    try:
        names = column.cast(pa.large_string())
    except pa.ArrowException:  # not UTF-8, or a type that Arrow does not write as text
        values = enumerate(column.to_pylist(), first)
        return Texts.of([_id(value, index) for index, value in values])
    return _texts(pc.utf8_trim_whitespace(pc.fill_null(names, "") if names.null_count else names))


def _id(value: Any, index: int) -> str:
    if isinstance(value, bytes):
        return decoded(value, "its id", index).strip()
    return "" if value is None else str(value)
