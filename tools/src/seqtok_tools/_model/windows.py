"""Covers sequences of any length with windows that fit the model, and joins the results."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

import seqtok
from seqtok import Ragged

from .arrays import Array, as_parts, joined, slices
from .residues import expand


class Windows:
    """``batch`` holds the windows. ``sequence`` and ``start`` give each one's sequence, and the
    token of that sequence at which it begins."""

    def __init__(
        self, tok: seqtok.Tokenizer, rows: Ragged, size: int, overlap: int, **options: Any
    ) -> None:
        self._spec, self._rows = tok.spec, rows
        marker = bool(tok.spec.markers)
        body = size - tok.spec.single.size
        step = body - overlap - marker  # a marker takes the place of a window's first token
        if overlap < 0 or step < 1:
            raise seqtok.OptionError(
                f"A window of {size} tokens holds {body - marker} of the sequence, so overlap "
                f"must be from 0 to {body - marker - 1}, not {overlap}."
            )
        counts = 1 - np.minimum(body - rows.lengths, 0) // step
        self.sequence: Array = np.arange(len(rows)).repeat(counts)
        self._firsts = np.append(0, counts.cumsum())
        number = np.arange(len(self.sequence)) - self._firsts[self.sequence]
        ends = np.minimum(body + number * step, rows.lengths[self.sequence])
        self.start: Array = np.maximum(ends - body, 0)

        # Cutting from the left is what keeps the marker in force.
        skipped = 0 if marker else self.start
        prefixes = Ragged.view(rows.data, rows.starts[self.sequence] + skipped, ends - skipped)
        self.batch = tok.collate(
            prefixes,
            padding=tok.pad_token is not None,
            truncation=True,
            truncation_side="left",
            max_length=size,
            **options,
        )
        self._shape = tuple(self.batch["input_ids"].shape)

        # Where two windows overlap, a token goes to the one in which it is further from the edge.
        owned = np.stack([self.start, ends], 1)
        later = number.nonzero()[0]
        owned[later, 0] = owned[later - 1, 1] = (self.start[later] + marker + ends[later - 1]) // 2
        # A window's last token is where its sequence's token `ends` was, whatever came before it.
        filled = np.full(len(ends), self._shape[1])
        if tok.padding_side == "right":
            mask = self.batch["attention_mask"]
            filled = np.array((mask == int(not tok.spec.additive_mask)).sum(1).tolist(), int)
        self._columns = (owned + (filled - len(tok.spec.single.tail) - ends)[:, None]).tolist()
        self._one_to_one = tok.spec.k == 1 and bool(tok.spec.widths.take(rows.ids).all())

    def __len__(self) -> int:
        return len(self.sequence)

    def batches(self, size: int) -> list[Any]:
        """`batch` in parts of at most ``size`` windows. `stitch` takes a list of outputs."""
        return slices(self.batch, size)

    def stitch(self, hidden: Any) -> list[Any]:
        """For each sequence, one row a residue, from the window in which it has most context."""
        outputs = (row for part in as_parts(hidden, self._shape, "hidden") for row in part)
        owned = [row[a:b] for row, (a, b) in zip(outputs, self._columns, strict=True)]
        spec, firsts = self._spec, self._firsts.tolist()
        sequences = [joined(owned[a:b]) for a, b in pairwise(firsts)]
        if self._one_to_one:
            return sequences
        return [
            expand(spec, rows, spec.widths[ids])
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
    size = tok.spec.max_length if size is None else size
    if size is None:
        raise seqtok.OptionError(f"{tok.spec.name} has no known length limit. Pass size=.")
    if return_tensors is None:
        raise seqtok.OptionError("return_tensors must be 'pt' or 'np'.")
    rows = tok.encode_flat(seqs, add_special_tokens=False, verbose=False)
    overlap = size // 4 if overlap is None else overlap
    return Windows(tok, rows, size, overlap, return_tensors=return_tensors, device=device)
