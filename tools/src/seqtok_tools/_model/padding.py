"""Tells padding from residues, for models that pad with a residue such as ``N``."""

from __future__ import annotations

from typing import Any

import numpy as np

from seqtok import InvalidInputError, Spec

from .arrays import Array, is_tensor


def pads_with_residue(spec: Spec) -> bool:
    """Whether only the attention mask shows which positions are padding."""
    return spec.pad_with is not None


def attended(mask: Any, shape: tuple[int, ...]) -> Array:
    """Where a mask for ids of this shape attends. It holds 1 and 0, or 0 and -inf."""
    if is_tensor(mask):
        mask = mask.detach().cpu()
        mask = mask.float() if mask.is_floating_point() else mask  # NumPy has no bfloat16
    values = np.asarray(mask)
    if values.shape != shape:
        raise InvalidInputError(
            f"attention_mask must have the shape of input_ids, {shape}, not {values.shape}."
        )
    positive, negative = (values > 0).any(), (values < 0).any()
    if positive and negative:
        raise InvalidInputError("attention_mask mixes two forms: 1 and 0, and 0 and -inf.")
    is_additive = negative or (values.dtype.kind == "f" and not positive)
    attends: Array = values == 0 if is_additive else values != 0
    return attends


def refuse_doubtful_ends(spec: Spec, ids: Array) -> None:
    """Refuse rows that may be padded with a residue. A call can pad on either side."""
    pad = spec.pad_with
    if pad is None or not ids.size:
        return
    doubtful = (ids[:, [0, -1]] == spec.vocab[pad]).any(1)
    if doubtful.any():
        raise InvalidInputError(
            f"this row has {pad!r} at an end, which may be padding, as {spec.name} pads with it. "
            "Pass the batch's attention_mask=.",
            index=int(doubtful.argmax()),
        )
