"""Sorts a block's records into those that can be encoded and those that cannot."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from seqtok import InvalidInputError, Ragged, Texts

from .lines import Array

_FEW = 64


class Sorted(NamedTuple):
    parts: list[Ragged]
    """The rows of the good records, in order."""
    faults: dict[int, InvalidInputError]


def select(inputs: Sequence[Any], chosen: Array) -> Sequence[Any]:
    """The inputs at these indices, which are in order."""
    if len(chosen) == len(inputs):
        return inputs
    if len(chosen) and chosen[-1] - chosen[0] == len(chosen) - 1:
        return inputs[int(chosen[0]) : int(chosen[-1]) + 1]
    return (
        inputs.select(chosen) if isinstance(inputs, Texts) else [inputs[i] for i in chosen.tolist()]
    )


def sort_out(
    encode: Callable[[Sequence[Any]], Ragged],
    inputs: Sequence[Any],
    known: Sequence[InvalidInputError],
    only_first: bool,
) -> Sorted:
    """Encode all but the ``known`` faults. Whatever fails loses its faults and is tried again.

    With ``only_first``, nothing after a fault is looked at: the lowest that is found is the first.
    """
    parts: list[Ragged] = []
    faults = {error.index or 0: error for error in known}
    every = np.arange(len(inputs))
    todo = [np.delete(every, list(faults)) if faults else every]
    while todo:
        chosen = todo.pop()
        if only_first and faults:
            chosen = chosen[chosen < min(faults)]
        if not len(chosen):
            continue
        try:
            parts.append(encode(select(inputs, chosen)))
        except InvalidInputError as error:
            if error.index is None and len(chosen) > 1:  # a plugin did not say which
                todo += reversed(np.array_split(chosen, 2))
                continue
            errors = {fault.index or 0: fault for fault in (error, *error.more)}
            faults |= {int(chosen[index]): fault for index, fault in errors.items()}
            before, after = (
                np.delete(chosen[: max(errors) + 1], list(errors)),
                chosen[max(errors) + 1 :],
            )
            # Where faults are found one at a time, halving keeps the work from growing as a square.
            one_at_a_time = len(errors) == 1 and len(after) > _FEW
            todo += [*reversed(np.array_split(after, 2) if one_at_a_time else [after]), before]
    return Sorted(parts, dict(sorted(faults.items())))
