"""Covers sequences of any length with windows that fit the model, and joins the results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import index as as_int
from typing import Any, Literal

import numpy as np

import seqtok
from seqtok import InvalidInputError

from .._positions import refuse_trimmed_starts
from .._progress import progress_bar
from .._tokenizers import AnyTokenizer, as_tokenizer
from .arrays import Array, consecutive, joined
from .covering import Covering, Shape
from .label_values import Classes
from .labels import Labelling, Reduce, labels_by_sequence
from .running import Batcher, Model, outputs_of
from .sources import Source, source_of

_ONE_COLUMN = {"padding": "max_length", "max_length": 1}  # as few models take a batch of none


class Windows:
    """What `windows` returns. It is also a dataset, whose rows are the windows, unpadded."""

    def __init__(
        self, batcher: Batcher, source: Source, shape: Shape, labels: Array | None
    ) -> None:
        self._batcher, self._source, self._shape, self._labels = batcher, source, shape, labels

    @cached_property
    def _whole(self) -> Covering:
        return Covering(self._batcher, self._source.whole, self._shape, self._labels)

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def sequence(self) -> Array:
        """The sequence of each window."""
        return self._whole.layout.sequence

    @property
    def start(self) -> Array:
        """The token of its sequence at which each window begins."""
        return self._whole.layout.starts

    @cached_property
    def residues(self) -> list[slice]:
        """The residues of its sequence that each window holds."""
        refuse_trimmed_starts(self._batcher.spec)
        starts, ends = self._whole.residues()
        return list(map(slice, starts.tolist(), ends.tolist()))

    def __getitem__(self, index: int) -> dict[str, Any]:
        window = np.array([range(len(self))[as_int(index)]])
        lists = self._whole.batch(window, padding=False, return_tensors=None, device=None)
        return {key: rows[0] for key, rows in lists.items()}

    @cached_property
    def batch(self) -> seqtok.Batch:
        """All the windows, padded to the longest."""
        return self._whole.batch(np.arange(len(self)))

    def batches(self, size: int) -> list[seqtok.Batch]:
        """The windows in order, ``size`` at a time. Each part is padded to its own longest."""
        return list(map(self._whole.batch, consecutive(len(self), size)))

    def stitch(self, hidden: Any) -> list[Any]:
        """For each sequence, one row a residue, from the window in which it has most context.

        ``hidden`` is the model's output for `batch`, or a list of its outputs for `batches`.
        """
        refuse_trimmed_starts(self._batcher.spec)
        whole = self._whole
        parts = self._batcher.parts(hidden, whole.bodies.lengths, "hidden")
        return whole.stitched(found for part in parts for found in whole.owned_outputs(*part))

    def run(
        self,
        model: Model,
        max_tokens: int | None = None,
        *,
        pool: bool = False,
        progress: bool = True,
    ) -> Any:
        """For each sequence in turn, the rows that `stitch` would give.

        model: Your function from a batch to its outputs. It runs without gradients.
        max_tokens: The most in a batch, padding included. By default 8,192, or one window.
        pool: Give one array, with the mean of each sequence's rows, and keep no others.
        progress: Show a bar on a terminal.
        """
        if not pool:
            refuse_trimmed_starts(self._batcher.spec)
        results: list[Any] = []
        with progress_bar(self._source.tokens, progress, " tokens") as bar:
            for covering in self._sections():
                owned = self._outputs(covering, model, max_tokens, bar)
                results += [covering.pooled(owned)] if pool else covering.stitched(owned, copy=True)
        if pool and not results:
            raise InvalidInputError("There are no sequences to pool.")
        return joined(results) if pool else results

    def _sections(self) -> Iterator[Covering]:
        if self._labels is not None or self._batcher.spec.aligned:
            return iter([self._whole] if len(self) else [])
        return (Covering(self._batcher, part, self._shape) for part in self._source.sections())

    def _outputs(
        self, covering: Covering, model: Model, max_tokens: int | None, bar: Any
    ) -> Iterator[tuple[int, Any]]:
        for group in covering.groups(max_tokens):
            is_empty = not self._batcher.widths(covering.bodies.lengths[group]).any()
            batch = covering.batch(group, **_ONE_COLUMN if is_empty else {})
            yield from covering.owned_outputs(group, outputs_of(model, batch))
            bar.update(int(np.diff(covering.owned[group]).sum()))


def windows(
    tok: AnyTokenizer,
    seqs: Any,
    size: int | None = None,
    overlap: int | None = None,
    *,
    labels: Sequence[Any] | None = None,
    classes: Classes | None = None,
    reduce: Reduce | None = None,
    return_tensors: Literal["pt", "np"] = "pt",
    device: Any = None,
) -> Windows:
    """Cover sequences with windows that fit the model.

    seqs: Sequences, a `Ragged` of their ids, or a corpus.
    size: A window's tokens, specials included. By default, the model's limit.
    overlap: The least that two windows share, in tokens. By default, a quarter of ``size``.
    labels, classes, reduce: As for `align_labels`. Every batch then has ``labels``.
    return_tensors, device: The batches' type and place.
    """
    tok = as_tokenizer(tok)
    size = tok.spec.max_length if size is None else size
    if size is None:
        raise seqtok.OptionError(f"{tok.spec.name} has no known length limit. Pass size=.")
    shape = Shape.of(tok.spec, size, size // 4 if overlap is None else overlap)
    batcher, source = Batcher(tok, return_tensors, device), source_of(tok, seqs)
    of_tokens = None
    if labels is not None:
        rows = labels_by_sequence(labels, len(source.whole.rows))
        of_tokens = Labelling(classes, reduce).of_tokens(tok, source.whole, rows, source.texts)
    return Windows(batcher, source, shape, of_tokens)
