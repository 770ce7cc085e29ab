"""Covers sequences of any length with windows that fit the model, and joins the results."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

import seqtok
from seqtok import Ragged

from .._tokenizers import as_tokenizer
from .arrays import Array, as_parts, joined, slices
from .residues import expand


class _Layout(NamedTuple):
    """For each window: its sequence, and the tokens of that sequence which it holds."""

    sequence: Array
    starts: Array
    ends: Array

    @classmethod
    def covering(cls, lengths: Array, size: int, step: int) -> _Layout:
        """Windows of ``size`` tokens, ``step`` apart. The last moves back, so that it is full."""
        counts = 1 - np.minimum(size - lengths, 0) // step
        sequence = np.arange(len(lengths)).repeat(counts)
        number = np.arange(len(sequence)) - (counts.cumsum() - counts)[sequence]
        ends = np.minimum(size + number * step, lengths[sequence])
        return cls(sequence, np.maximum(ends - size, 0), ends)

    def owned(self, spoken_for: int) -> Array:
        """The tokens for which each window has most context: where two overlap, they split it.

        The first ``spoken_for`` places of a window may hold something else.
        """
        bounds = np.stack([self.starts, self.ends], 1)
        later = (self.sequence[1:] == self.sequence[:-1]).nonzero()[0] + 1
        middles = (self.starts[later] + spoken_for + self.ends[later - 1]) // 2
        bounds[later, 0] = bounds[later - 1, 1] = middles
        return bounds


class Windows:
    """``batch`` holds the windows. ``sequence`` and ``start`` give each one's sequence, and the
    token of that sequence at which it begins."""

    def __init__(
        self, tok: seqtok.Tokenizer, rows: Ragged, size: int, overlap: int, **options: Any
    ) -> None:
        spec = tok.spec
        self._spec, self._rows = spec, rows
        body = size - spec.single.size
        marker = int(bool(spec.markers))  # which takes the place of a window's first token
        if not 0 <= overlap < body - marker:
            raise seqtok.OptionError(
                f"A window of {size} tokens holds {body - marker} of the sequence, so overlap "
                f"must be from 0 to {body - marker - 1}, not {overlap}."
            )
        layout = _Layout.covering(rows.lengths, body, step=body - marker - overlap)
        self.sequence, self.start = layout.sequence, layout.starts
        self.batch = tok.collate(
            rows,
            pieces=layout,
            padding=spec.padding_id is not None,
            return_special_tokens_mask=True,
            verbose=False,
            **options,
        )
        self._shape = tuple(self.batch["input_ids"].shape)

        # A window's last token is its sequence's token `ends - 1`, whatever came before it.
        after_last = self._after_last_token(self.batch.pop("special_tokens_mask"))
        self._columns = (layout.owned(marker) + (after_last - layout.ends)[:, None]).tolist()
        self._one_to_one = spec.k == 1 and bool(spec.widths.take(rows.ids).all())

    def _after_last_token(self, is_added: Any) -> Array:
        """For each window, the column after the last token that is not template or padding."""
        spec, (count, width) = self._spec, self._shape
        if spec.padding_side == "left":
            return np.full(count, width - len(spec.single.tail))
        own: Array = width - np.array(is_added.sum(1).tolist(), np.int64)
        return own + len(spec.single.head)

    def __len__(self) -> int:
        return len(self.sequence)

    def batches(self, size: int) -> list[Any]:
        """`batch` in parts of at most ``size`` windows. `stitch` takes a list of outputs."""
        return slices(self.batch, size)

    def stitch(self, hidden: Any) -> list[Any]:
        """For each sequence, one row a residue, from the window in which it has most context."""
        outputs = (row for part in as_parts(hidden, self._shape, "hidden") for row in part)
        owned = [row[a:b] for row, (a, b) in zip(outputs, self._columns, strict=True)]
        spec, firsts = self._spec, self.sequence.searchsorted(range(len(self._rows) + 1)).tolist()
        sequences = [joined(owned[a:b]) for a, b in pairwise(firsts)]
        if self._one_to_one:
            return sequences
        return [
            expand(spec, rows, spec.widths_of(ids))
            for rows, ids in zip(sequences, self._rows, strict=True)
        ]


def windows(
    tok: seqtok.Tokenizer,
    seqs: Any,
    size: int | None = None,
    overlap: int | None = None,
    *,
    return_tensors: str = "pt",
    device: Any = None,
) -> Windows:
    """Windows of ``size`` tokens, specials included, that share at least ``overlap`` tokens.

    By default ``size`` is the model's limit, and ``overlap`` is a quarter of it.
    """
    tok = as_tokenizer(tok)
    size = tok.spec.max_length if size is None else size
    if size is None:
        raise seqtok.OptionError(f"{tok.spec.name} has no known length limit. Pass size=.")
    if return_tensors is None:
        raise seqtok.OptionError("return_tensors must be 'pt' or 'np'.")
    rows = tok.encode_flat(seqs, add_special_tokens=False, verbose=False)
    overlap = size // 4 if overlap is None else overlap
    return Windows(tok, rows, size, overlap, return_tensors=return_tensors, device=device)
