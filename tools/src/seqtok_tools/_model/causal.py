"""`CausalCollator`: batches for training a model to give the next token."""

from __future__ import annotations

import numpy as np

from seqtok import IGNORED, Ragged

from .._tokenizers import AnyTokenizer
from .arrays import Array
from .collating import Collator, as_labels
from .randomness import Stream


class CausalCollator(Collator):
    """Labels each token with its own id, as transformers takes them: the model does the shift.

    It takes sequences, or rows with ``input_ids`` such as a `Corpus` gives. Rows are padded on the
    right, where no token sees the padding, even in a model that takes no attention mask.

    packed: Give one row with no padding, as ``DataCollatorWithFlattening`` does.
    max_length: Crop longer rows to this, at random.
    seed: For the crops.
    pad_to_multiple_of: Round the batch's width up to a multiple of this.
    position_start: Where a packed sequence's positions start. By default, where the model's do.
    resumable: Draw from the seed, the epoch and the batch alone, whatever came before it.
    """

    def __init__(
        self,
        tok: AnyTokenizer,
        packed: bool = False,
        *,
        max_length: int | None = None,
        seed: int | None = None,
        pad_to_multiple_of: int | None = None,
        position_start: int | None = None,
        resumable: bool = False,
    ) -> None:
        super().__init__(
            tok,
            Stream(seed, by_content=resumable),
            max_length=max_length,
            pad_to_multiple_of=pad_to_multiple_of,
            padding_side="right",
            packed=packed,
            position_start=position_start,
        )

    def _targets(self, rows: Ragged, rng: np.random.Generator) -> tuple[Ragged, Array]:
        labels = as_labels(rows.ids)
        if self._packed:  # or a sequence's last token would be asked for the next one's first
            labels[rows.starts[rows.lengths > 0]] = IGNORED
        return rows, labels
