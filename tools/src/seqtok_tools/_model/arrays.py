"""The few operations that NumPy and torch spell differently."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqtok import OptionError, Ragged

Array = NDArray[Any]


def is_tensor(value: object) -> bool:
    return hasattr(value, "detach")


def like(values: Array, other: Any) -> Any:
    """A NumPy array as the kind of array that ``other`` is, on its device."""
    if not is_tensor(other):
        return values
    import torch

    return torch.from_numpy(values).to(other.device)


def joined(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if not is_tensor(parts[0]):
        return np.concatenate(parts)
    import torch

    return torch.cat(list(parts))


def copied(values: Any) -> Any:
    return values.clone() if is_tensor(values) else values.copy()


def zeros(shape: tuple[int, ...], other: Any) -> Any:
    """Zeros of the kind and type of ``other``, on its device."""
    return other.new_zeros(shape) if is_tensor(other) else np.zeros(shape, other.dtype)


def at_least_single(values: Any) -> Any:
    """As floats of 32 bits or more, for sums that would overflow or round in fewer."""
    if is_tensor(values):
        return values if values.is_floating_point() and values.itemsize >= 4 else values.float()
    return values.astype(np.result_type(values.dtype, np.float32), copy=False)


def in_type_of(values: Any, other: Any) -> Any:
    """Floats in the type of ``other``, unless that holds integers."""
    if is_tensor(values):
        return values.to(other.dtype) if other.is_floating_point() else values
    return values.astype(other.dtype, copy=False) if other.dtype.kind == "f" else values


def consecutive(count: int, size: int) -> list[Array]:
    """The numbers of ``count`` rows, ``size`` at a time."""
    if size < 1:
        raise OptionError(f"A batch must have at least one row, not {size}.")
    return [np.arange(start, min(start + size, count)) for start in range(0, count, size)]


def rows_of(rows: Ragged, chosen: Array) -> Ragged:
    return Ragged.gather(rows.ids, rows.starts[chosen], rows.lengths[chosen])
