"""The last step: pads narrow rows and widens them to lists, NumPy or torch."""

from __future__ import annotations

import os
from itertools import pairwise
from struct import iter_unpack
from typing import Any

import numpy as np

from ._batch import Batch
from ._errors import InvalidInputError
from ._options import Options
from ._ragged import Array, Ragged
from ._runs import steps, take_runs
from ._spec import Spec

MAX_CELLS = 1 << 30
"""The most positions in a padded batch: 16 GiB as int64 ids and mask."""
_BLOCK_CELLS = 1 << 19
_THREADS = min(os.cpu_count() or 1, 4)


class Output:
    """Gives every field of one batch the same padding and the same type."""

    def __init__(self, spec: Spec, options: Options, ids: Ragged, longest: int) -> None:
        self._spec, self._options, self._ids = spec, options, ids
        self._mask_form = (0, -np.inf, "float32") if spec.additive_mask else (1, 0, "int64")
        width = longest if options.padding == "longest" else 0
        if options.padding == "max_length":
            width = options.limit or 0
        if options.multiple:
            width += -width % options.multiple
        shortest = ids.lengths.item(ids.lengths.argmin()) if longest else 0
        if options.tensors and width < longest:
            if shortest < longest:
                fix = "truncation=True" if options.padding else "padding=True"
                raise InvalidInputError(f"Rows of different lengths make no tensor. Pass {fix}.")
            width = longest
        self._width, self._full = width, shortest == width
        if width * len(ids) > MAX_CELLS:
            raise self._too_large(f"the limit of {MAX_CELLS:,} positions")

    def _too_large(self, limit: str) -> InvalidInputError:
        return InvalidInputError(
            f"A padded batch of {len(self._ids):,} x {self._width:,} is beyond {limit}. "
            "Use smaller batches, truncation=True or encode_flat."
        )

    def batch(self) -> Batch:
        """The ids and, if wanted, the attention mask."""
        options, pad = self._options, self._spec.id_of("pad") or 0
        try:
            if not options.mask:
                return Batch(input_ids=self.field(self._ids, pad))
            on_host = options.tensors and options.device is None
            if on_host and self._width * len(self._ids) >= 4 * _BLOCK_CELLS:
                ids, mask = map(self._wrap, self._in_blocks(pad))
            else:
                ids, mask = self.field(self._ids, pad), self._mask()
        except MemoryError:
            raise self._too_large("this machine's memory") from None
        return Batch(input_ids=ids, attention_mask=mask)

    def _in_blocks(self, pad: int) -> tuple[Array, Array]:
        """A large batch's ids and mask. Filling fresh memory is the cost, and threads share it."""
        from concurrent.futures import ThreadPoolExecutor

        rows, width = self._ids, self._width
        ids = np.empty((len(rows), width), np.int64)
        mask = np.empty_like(ids, self._mask_form[2])
        count = _BLOCK_CELLS // width + 1

        def fill(first: int) -> None:
            block = slice(first, first + count)
            starts, lengths = rows.starts[block], rows.lengths[block]
            low, high = starts.min(), (starts + lengths).max()
            ids[block] = self._matrix(Ragged.view(rows.data[low:high], starts - low, lengths), pad)
            edges, before, after = self._mask_steps(lengths)
            mask[block] = steps(
                edges, width, before, after, "f4" if self._spec.additive_mask else "u1"
            )

        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(fill, range(0, len(rows), count)))
        return ids, mask

    def field(self, rows: Ragged, pad: int) -> Any:
        """One value a token, padded with ``pad``."""
        if self._options.tensors:
            return self.widen(self._matrix(rows, pad))
        return self.pad_lists(rows.tolist(), pad)

    def _matrix(self, rows: Ragged, pad: int) -> Array:
        if self._full:
            return take_runs(rows.data, rows.starts, self._width)
        return rows.pad(self._width, pad, self._options.pad_left)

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
            small = array.itemsize == 2 and len(self._spec.tokens) <= 1 << 15
            array = (
                array.view(np.int16)
                if small
                else array.astype(np.int32 if array.ndim < 3 else np.int64)
            )
        return self._wrap(np.require(array, requirements="W")).to(self._options.device).long()

    def _wrap(self, array: Array) -> Any:
        if self._options.tensors == "np":
            return array
        import torch

        return torch.from_numpy(array)

    def pad_lists(self, rows: list[list[Any]], pad: Any) -> list[list[Any]]:
        """Pad rows in place."""
        if self._width:
            for row in rows:
                at = 0 if self._options.pad_left else len(row)
                row[at:at] = [pad] * (self._width - len(row))
        return rows

    def _mask_steps(self, lengths: Array) -> tuple[Array, float, float]:
        """The column at which each row's mask changes, and its values before and after."""
        on, off, _ = self._mask_form
        return (self._width - lengths, off, on) if self._options.pad_left else (lengths, on, off)

    def _mask(self) -> Any:
        options, width, lengths = self._options, self._width, self._ids.lengths
        if not options.tensors:
            return self.pad_lists([[1] * length for length in lengths.tolist()], 0)
        (on, _, dtype), (edges, first, then) = self._mask_form, self._mask_steps(lengths)
        if options.device is None and self._full:
            return self._wrap(np.full((len(lengths), width), on, dtype))
        if options.device is None:
            return self._wrap(steps(edges, width, first, then, dtype))
        import torch

        before = torch.arange(width, device=options.device) < self.widen(edges)[:, None]
        return torch.where(before, first, then).to(getattr(torch, dtype))
