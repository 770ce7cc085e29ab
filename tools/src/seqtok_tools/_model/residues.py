"""From a model's row for each token to a row for each residue, or to means of those."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

import seqtok
from seqtok import Ragged

from .._positions import ResidueMap
from .._tokenizers import AnyTokenizer, as_tokenizer
from .arrays import Array, at_least_single, in_type_of, is_tensor, joined, like, zeros
from .padding import attended, refuse_doubtful_ends


def _with_spec(tok: AnyTokenizer) -> seqtok.Tokenizer:
    """What `to_hf` gives is good as it is, and converting it for each batch would be slow."""
    return cast(seqtok.Tokenizer, tok) if hasattr(tok, "spec") else as_tokenizer(tok)


def _widths(tok: seqtok.Tokenizer, input_ids: Any, hidden: Any, attention_mask: Any) -> Array:
    ids = np.asarray(input_ids.cpu() if is_tensor(input_ids) else input_ids)
    if ids.ndim != 2 or not hasattr(hidden, "shape"):
        raise seqtok.InvalidInputError("input_ids and hidden must be arrays with a row a sequence.")
    if tuple(hidden.shape[:2]) != ids.shape:
        raise seqtok.InvalidInputError(
            f"hidden must start with the batch's shape {ids.shape}, not {tuple(hidden.shape)}."
        )
    is_residue = tok.residue_mask(ids)
    widths: Array = is_residue.view(np.uint8) if tok.spec.k == 1 else tok.spec.widths_of(ids)
    if attention_mask is None:
        refuse_doubtful_ends(tok.spec, ids)
    else:
        widths *= attended(attention_mask, ids.shape)
    return widths


def expand(positions: ResidueMap, rows: Any) -> Any:
    """One sequence's rows for its tokens, as rows for its residues."""
    widths = positions.widths
    if positions.is_one_to_one:
        return rows
    if not positions.spec.overlapping:
        return rows[like(np.arange(len(widths)).repeat(widths), rows)]
    kmers = widths.nonzero()[0]
    values, starts = at_least_single(rows[like(kmers, rows)]), positions.starts[kmers]
    total = zeros((len(positions.cover), *rows.shape[1:]), values)
    for place in range(positions.spec.k):
        total[like(starts + place, rows)] += values
    total /= like(positions.cover.reshape(-1, *[1] * (rows.ndim - 1)), rows)
    return in_type_of(total, rows)


def _map_of(spec: seqtok.Spec, widths: Array) -> ResidueMap:
    return ResidueMap(spec, Ragged(widths, [0, len(widths)]), widths)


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
    tok: AnyTokenizer, input_ids: Any, hidden: Any, *, attention_mask: Any = None
) -> list[Any]:
    """For each sequence, the rows of ``hidden`` that stand for its residues, one a residue.

    Where a sequence's residues are consecutive tokens, the result is a view of ``hidden``.

    input_ids, hidden: A batch's ids, and the model's output for them.
    attention_mask: What it hides gives no row. A model that pads with a residue needs it.
    """
    ours = _with_spec(tok)
    spec, widths = ours.spec, _widths(ours, input_ids, hidden, attention_mask)
    return [
        row[start:end]
        if spec.k == 1 and end - start == count
        else expand(_map_of(spec, own[start:end]), row[start:end])
        for row, own, (start, end, count) in zip(hidden, widths, _extents(widths), strict=True)
    ]


def mean_pool(tok: AnyTokenizer, input_ids: Any, hidden: Any, *, attention_mask: Any = None) -> Any:
    """The mean of each sequence's `per_residue` rows, or zeros. No other row is read.

    input_ids, hidden, attention_mask: As for `per_residue`.
    """
    ours = _with_spec(tok)
    if ours.spec.k == 1 and is_tensor(hidden) and hidden.is_floating_point() and hidden.numel():
        import torch

        widths = _widths(ours, input_ids, hidden, attention_mask)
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
    means = list(map(_mean, per_residue(ours, input_ids, hidden, attention_mask=attention_mask)))
    return in_type_of(joined(means), hidden) if means else hidden.sum(1)


def pool(rows: Any, slices: Iterable[slice]) -> Any:
    """One mean for each slice, or zeros for an empty one.

    rows: One sequence's, from `Windows.run` or `per_residue`.
    slices: Of its residues, such as the ``residues`` of a contig's elements.
    """
    if not getattr(rows, "ndim", 0):
        raise seqtok.InvalidInputError("rows must be the array of one sequence, such as rows[0].")
    means = []
    for index, part in enumerate([slices] if isinstance(slices, slice) else slices):
        if not isinstance(part, slice) or max(abs(part.start or 0), abs(part.stop or 0)) > len(
            rows
        ):
            raise seqtok.InvalidInputError(
                f"{part!r} is not a slice of {len(rows)} rows. Does it count residues, as an "
                "element's `residues` does?",
                index=index,
            )
        means.append(_mean(rows[part]))
    return in_type_of(joined(means), rows) if means else rows[:0]


def _mean(rows: Any) -> Any:
    return at_least_single(rows).sum(0)[None] / max(len(rows), 1)
