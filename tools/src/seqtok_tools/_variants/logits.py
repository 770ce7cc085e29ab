"""Reads the logits of residues out of a model's output."""

from __future__ import annotations

from typing import Any

import numpy as np

import seqtok
from seqtok import InvalidInputError

from .._model.arrays import Array, at_least_single, is_tensor, like


def check_logits(spec: seqtok.Spec, shape: tuple[int, ...]) -> None:
    """A model's head may be padded, up to the next multiple of 128, but is no wider."""
    least = len(spec.tokens) - spec.spare
    most = -(-len(spec.tokens) // 128) * 128
    if len(shape) != 3 or not least <= shape[2] <= most:
        raise InvalidInputError(
            f"Logits have a column for each of the {len(spec.tokens)} tokens of {spec.name}, and "
            f"these have the shape {shape}. Are they hidden states, or another model's?"
        )


def alike_ids(spec: seqtok.Spec) -> Array:
    """For each id, the ids that have its residues: they differ only in what a mask leaves shown.

    Rows are filled out with -1.
    """
    groups: dict[object, list[int]] = {}
    rows = []
    for i, token in enumerate(spec.tokens):
        shows_more = token in spec.masks and token not in spec.structural
        rows.append(groups.setdefault(spec.spell(token)[: spec.k] if shows_more else i, []))
        rows[-1].append(i)
    width = max(map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows], np.int64)


def log_sum(logits: Any, rows: Array, columns: Array, ids: Array) -> Any:
    """At each place, the log of the summed exponentials of the logits for a row of ``ids``."""
    chosen = at_least_single(
        logits[tuple(like(i, logits) for i in (rows[:, None], columns[:, None], ids))]
    )
    if ids.shape[1] == 1:
        return chosen[:, 0]
    if is_tensor(chosen):
        return chosen.masked_fill(like(ids < 0, logits), -np.inf).logsumexp(1)
    return np.logaddexp.reduce(np.where(ids < 0, -np.inf, chosen), 1)


def normalisers(logits: Any) -> Any:
    """The log of the softmax's denominator, at each place."""
    values = at_least_single(logits)
    if is_tensor(values):
        return values.logsumexp(-1)
    highest = values.max(-1)
    return highest + np.log(np.exp(values - highest[..., None]).sum(-1))


def as_doubles(values: Any) -> Array:
    """On the CPU, for sums of thousands of terms whose differences matter."""
    return np.asarray(values.detach().cpu() if is_tensor(values) else values, np.float64)
