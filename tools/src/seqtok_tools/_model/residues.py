"""From a model's row for each token to a row for each residue, or to their mean."""

from __future__ import annotations

from typing import Any

import numpy as np

import seqtok

from .._tokenizers import as_tokenizer
from .arrays import Array, as_parts, at_least_single, in_type_of, is_tensor, joined, like
from .padding import attended, refuse_doubtful_ends


def _widths(tok: seqtok.Tokenizer, input_ids: Any, hidden: Any, attention_mask: Any) -> Array:
    ids = np.asarray(input_ids.cpu() if is_tensor(input_ids) else input_ids)
    if ids.ndim != 2 or not hasattr(hidden, "shape"):
        raise seqtok.InvalidInputError("input_ids and hidden must be arrays with a row a sequence.")
    as_parts(hidden, ids.shape, "hidden")
    is_residue = tok.residue_mask(ids)
    widths: Array = is_residue.view(np.uint8) if tok.spec.k == 1 else tok.spec.widths_of(ids)
    if attention_mask is None:
        refuse_doubtful_ends(tok.spec, ids)
    else:
        widths *= attended(attention_mask, ids.shape)
    return widths


def expand(spec: seqtok.Spec, rows: Any, widths: Array) -> Any:
    """One sequence's rows for tokens of these widths, as rows for residues."""
    if spec.overlapping and len(widths):
        edges = np.diff(widths > 0, prepend=False, append=False).nonzero()[0].reshape(-1, 2)
        return joined([_spread(rows[start:end], spec.k) for start, end in edges] or [rows[:0]])
    if spec.k == 1 and widths.all():
        return rows
    return rows[like(np.arange(len(widths)).repeat(widths), rows)]


def _cover(tokens: int, k: int) -> Array:
    """How many of a run's overlapping k-mers lie over each base."""
    return np.convolve(np.ones(tokens, np.float32), np.ones(k, np.float32))


def _spread(rows: Any, k: int) -> Any:
    values, shape = at_least_single(rows), (len(rows) + k - 1, *rows.shape[1:])
    total = values.new_zeros(shape) if is_tensor(rows) else np.zeros(shape, values.dtype)
    for shift in range(k):
        total[shift : shift + len(rows)] += values
    total /= like(_cover(len(rows), k).reshape(-1, *[1] * (rows.ndim - 1)), rows)
    return in_type_of(total, rows)


def _extents(widths: Array) -> zip[tuple[int, int, int]]:
    """For each row: its first residue token, the end of its last, and how many it has."""
    present = widths > 0
    counts = np.add.reduce(present, 1, np.int32)
    if not widths.size:
        return zip(counts.tolist(), counts.tolist(), counts.tolist(), strict=True)
    starts = present.argmax(1)
    ends = starts + counts
    if np.count_nonzero(present[:, 1:] > present[:, :-1]) + present[:, 0].sum() > np.count_nonzero(
        counts
    ):
        ends = np.where(counts, widths.shape[1] - present[:, ::-1].argmax(1), 0)
    return zip(starts.tolist(), ends.tolist(), counts.tolist(), strict=True)


def per_residue(
    tok: seqtok.Tokenizer, input_ids: Any, hidden: Any, *, attention_mask: Any = None
) -> list[Any]:
    """For each sequence, the rows of ``hidden`` that stand for its residues, one a residue.

    Where a sequence's residues are consecutive tokens, the result is a view of ``hidden``.
    Positions that ``attention_mask`` hides give no row. A model that pads with a residue needs it.
    """
    tok = tok if hasattr(tok, "spec") else as_tokenizer(tok)
    spec, widths = tok.spec, _widths(tok, input_ids, hidden, attention_mask)
    return [
        row[start:end]
        if spec.k == 1 and end - start == count
        else expand(spec, row[start:end], own[start:end])
        for row, own, (start, end, count) in zip(hidden, widths, _extents(widths), strict=True)
    ]


def mean_pool(
    tok: seqtok.Tokenizer, input_ids: Any, hidden: Any, *, attention_mask: Any = None
) -> Any:
    """The mean of each sequence's `per_residue` rows, or zeros. No other row is read."""
    tok = tok if hasattr(tok, "spec") else as_tokenizer(tok)
    spec = tok.spec
    if spec.k == 1 and is_tensor(hidden) and hidden.is_floating_point() and hidden.numel():
        import torch

        widths = _widths(tok, input_ids, hidden, attention_mask)
        tokens = widths.view(bool).ravel().nonzero()[0]
        firsts = tokens.searchsorted(np.arange(0, widths.size, widths.shape[1]))
        table = hidden.reshape(widths.size, -1)
        if hidden.itemsize < 4:
            table, tokens = table[like(tokens, hidden)].float(), np.arange(len(tokens))
        sums = torch.nn.functional.embedding_bag(
            like(tokens, hidden), table, like(firsts, hidden), mode="sum"
        )
        counts = np.diff(firsts, append=len(tokens)).clip(1)
        means = sums / like(counts[:, None], hidden)
        return in_type_of(means, hidden).reshape(len(hidden), *hidden.shape[2:])
    rows = map(at_least_single, per_residue(tok, input_ids, hidden, attention_mask=attention_mask))
    means = [row.sum(0)[None] / max(len(row), 1) for row in rows]
    return in_type_of(joined(means), hidden) if means else hidden.sum(1)
