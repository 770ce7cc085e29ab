"""The last step: pads narrow rows and widens them to lists, NumPy or torch."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from struct import iter_unpack
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._errors import InvalidInputError
from .._extras import require
from .._spec import Spec
from .._threads import usable_threads
from .batch import IGNORED, Batch
from .masks import form_of
from .options import Options

MAX_CELLS = 1 << 30
"""The most positions in a padded batch: 16 GiB as int64 ids and mask."""
_BLOCK_CELLS = 1 << 19


class Output:
    """Gives every field of one batch the same padding and the same type."""

    __slots__ = ("_ids", "_options", "_spec", "_width")

    def __init__(self, spec: Spec, options: Options, ids: Ragged) -> None:
        self._spec, self._options, self._ids = spec, options, ids
        longest = ids.longest
        width = longest if options.padding == "longest" else 0
        if options.padding == "max_length":
            width = options.limit or 0
        if options.multiple:
            width += -width % options.multiple
        if options.tensors and width < longest:
            if longest * len(ids) != len(ids.ids):
                fix = "truncation=True" if options.padding else "padding=True"
                raise InvalidInputError(f"Rows of different lengths make no tensor. Pass {fix}.")
            width = longest
        self._width = width

    def _too_large(self, limit: str) -> InvalidInputError:
        return InvalidInputError(
            f"A padded batch of {len(self._ids):,} x {self._width:,} is beyond {limit}. "
            "Use smaller batches, truncation=True or encode_flat."
        )

    def batch(self) -> Batch:
        """The ids and, if wanted, the attention mask."""
        options, cells = self._options, self._width * len(self._ids)
        if cells > MAX_CELLS:
            raise self._too_large(f"the limit of {MAX_CELLS:,} positions")
        try:
            if cells >= 4 * _BLOCK_CELLS and options.tensors and options.device is None:
                return self._in_blocks()
            batch = Batch(input_ids=self.field(self._ids, options.pad_id))
            if options.mask:
                batch["attention_mask"] = self._mask()
        except MemoryError:
            raise self._too_large("this machine's memory") from None
        return batch

    def _in_blocks(self) -> Batch:
        """A large batch. Filling fresh memory is the cost, and threads share it."""
        options, form, width = self._options, form_of(self._spec), self._width
        fields = {"input_ids": np.empty((len(self._ids), width), np.int64)}
        if options.mask:
            fields["attention_mask"] = np.empty((len(self._ids), width), form.dtype)
        count = _BLOCK_CELLS // width + 1

        def fill(first: int) -> None:
            block = slice(first, first + count)
            rows = self._ids[block]
            fields["input_ids"][block] = self._matrix(rows, options.pad_id)
            if options.mask:
                mask = form.matrix(rows.lengths, width, options.pad_left, narrow=True)
                fields["attention_mask"][block] = mask

        threads = usable_threads()
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(fill, range(0, len(self._ids), count)))
        return Batch({key: self._wrap(field) for key, field in fields.items()})

    def field(self, rows: Ragged, pad: int) -> Any:
        """One value a token, padded with ``pad``."""
        if self._options.tensors:
            return self.widen(self._matrix(rows, pad))
        return self.pad_lists(rows.tolist(), pad)

    def _matrix(self, rows: Ragged, pad: int) -> Array:
        count = len(rows)
        if len(rows.ids) == count * self._width:
            return rows.ids.reshape(count, self._width)
        return rows.pad(self._width, pad, self._options.pad_left)

    def labels(self, rows: Ragged, head: int = 0, tail: int = 0) -> Any:
        """One label a token, in rows that lack ``head`` at their start and ``tail`` at their end.

        Tensors of floats have 32 bits, as a model's outputs do.
        """
        options, width = self._options, self._width
        if not options.tensors:
            lists = [[IGNORED] * head + row + [IGNORED] * tail for row in rows.tolist()]
            return self.pad_lists(lists, IGNORED)
        matrix = np.empty(
            (len(rows), width), np.float32 if rows.ids.dtype.kind == "f" else np.int64
        )
        if len(rows):
            matrix[:, :head] = matrix[:, width - tail :] = IGNORED
            matrix[:, head : width - tail] = rows.pad(
                width - head - tail, IGNORED, options.pad_left
            )
        labels = self._wrap(matrix)
        return labels if options.device is None else labels.to(options.device)

    def pairs(self, rows: Ragged) -> Any:
        """Two values a token, given as the 32-bit halves of one."""
        if self._options.tensors:
            matrix = self._matrix(rows, 0)
            return self.widen(matrix.view(np.uint32).reshape(*matrix.shape, 2))
        pairs = list(iter_unpack("II", rows.ids.data))
        return self.pad_lists([pairs[a:b] for a, b in pairwise(rows.offsets.tolist())], (0, 0))

    def widen(self, array: Array) -> Any:
        """An array in the batch's type."""
        if not self._options.tensors:
            return array.tolist()
        if self._options.device is None:
            return self._wrap(array.astype(np.int64))
        if array.dtype in (np.uint16, np.uint32):  # torch computes little with these types
            if array.itemsize == 2 and len(self._spec.tokens) <= 1 << 15:
                array = array.view(np.int16)
            else:
                array = array.astype(np.int32 if array.ndim < 3 else np.int64)
        return self._wrap(np.require(array, requirements="W")).to(self._options.device).long()

    def _wrap(self, array: Array) -> Any:
        return array if self._options.tensors == "np" else as_tensor(array)

    def pad_lists(self, rows: list[list[Any]], pad: Any) -> list[list[Any]]:
        """Pad rows in place."""
        if self._width:
            for row in rows:
                at = 0 if self._options.pad_left else len(row)
                row[at:at] = [pad] * (self._width - len(row))
        return rows

    def _mask(self) -> Any:
        options, width, lengths = self._options, self._width, self._ids.lengths
        if not options.tensors:
            return self.pad_lists([[1] * length for length in lengths.tolist()], 0)
        form = form_of(self._spec)
        if options.device is None:
            return self._wrap(form.matrix(lengths, width, options.pad_left))
        torch = _torch()
        edges, before, after = form.edges(lengths, width, options.pad_left)
        is_before = torch.arange(width, device=options.device) < self.widen(edges)[:, None]
        return torch.where(is_before, before, after).to(getattr(torch, form.dtype))


def _torch() -> Any:
    require("torch", 'return_tensors="pt"')
    import torch

    return torch


def as_tensor(array: Array) -> Any:
    return _torch().from_numpy(array)


def in_type(values: Any, tensors: str | None, name: str) -> Any:
    """A field that needs no padding, as lists or in the type that ``tensors`` names."""
    if getattr(values, "ndim", 0) and tensors == ("pt" if hasattr(values, "detach") else "np"):
        return values
    lists = [row.tolist() if hasattr(row, "tolist") else row for row in values]
    if not tensors or (lists and isinstance(lists[0], str)):
        return lists
    try:
        if tensors == "np":
            return np.array(lists)
        return _torch().tensor(lists)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidInputError(f"The field {name!r} makes no tensor: {error}") from None
