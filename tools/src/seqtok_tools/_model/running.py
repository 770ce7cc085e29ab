"""Calls a user's function on rows of any lengths, in batches that waste little on padding."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged

from .arrays import Array, is_tensor
from .batches import PADDING_SHARE, cuts_among

Model: TypeAlias = Callable[[seqtok.Batch], Any]
"""The user's function from a batch to an array with a row for each of its positions."""
USUAL_TOKENS = 8192


class Batcher:
    """Pads rows that have no template yet into batches, and knows where their tokens land."""

    def __init__(self, tok: seqtok.Tokenizer, return_tensors: str, device: Any) -> None:
        if return_tensors not in ("pt", "np"):
            raise seqtok.OptionError("return_tensors must be 'pt' or 'np'.")
        if return_tensors == "pt":
            seqtok.require("torch", 'The default of return_tensors, "pt" (the other is "np"),')
        self.tok, self.spec = tok, tok.spec
        self._options = {
            "padding": tok.spec.padding_id is not None,
            "return_tensors": return_tensors,
            "device": device,
            "verbose": False,
        }

    def __call__(self, rows: Ragged, labels: Array | None = None, **options: Any) -> seqtok.Batch:
        labels_from = None if labels is None else lambda *_: labels
        return self.tok.collate(rows, labels_from=labels_from, **self._options | options)

    def in_own_type(self, values: Array) -> Any:
        """An array as the kind that the batches are."""
        if self._options["return_tensors"] == "np":
            return values
        import torch

        return torch.from_numpy(values)

    def widths(self, lengths: Array) -> Array:
        """How wide a batch is whose longest row has each of these lengths, before its template."""
        full = lengths + self.spec.single.size
        rounded: Array = full + -full % self.spec.pad_multiple
        return rounded

    def first_columns(self, lengths: Array, width: int) -> Array:
        """The column of each row's first own token, in a batch of this width."""
        if self.spec.padding_side == "left":
            return width - len(self.spec.single.tail) - lengths
        return np.full(len(lengths), len(self.spec.single.head))

    def parts(self, outputs: Any, lengths: Array, what: str) -> Iterator[tuple[Array, Any]]:
        """Each of a user's outputs, with its rows: one array, or a list from smaller batches."""
        parts = [outputs] if hasattr(outputs, "shape") else list(outputs)
        shapes = [tuple(getattr(part, "shape", ())) for part in parts]
        widths = self.widths(lengths)
        edges = np.cumsum([0, *(shape[0] if shape else 0 for shape in shapes)]).tolist()
        whole = (len(lengths), int(widths.max(initial=0)))
        fits = edges[-1] == whole[0] and all(
            shape[1:2] in (whole[1:], (widths[start:end].max(initial=0),))
            for shape, (start, end) in zip(shapes, pairwise(edges), strict=True)
        )
        if not fits:
            raise InvalidInputError(
                f"{what} must start with the batch's shape {whole}, or be a list with the shape of "
                f"each of its parts, and not {shapes[:3]}."
            )
        return zip((np.arange(*bounds) for bounds in pairwise(edges)), parts, strict=True)

    def groups(
        self, lengths: Array, max_tokens: int | None, causal: bool = False
    ) -> Iterator[Array]:
        """The rows of each batch, longest first, so that a lack of memory shows at once.

        A ``causal`` model's batches are to be padded on the right, where it cannot see it.
        """
        widths = self.widths(lengths)
        widest = int(widths.max(initial=0))
        if max_tokens is None:
            max_tokens = max(USUAL_TOKENS, widest)
        elif max_tokens < max(widest, 1):
            raise seqtok.OptionError(
                f"A row has {widest} tokens, which is more than max_tokens={max_tokens}. "
                "Raise it, or lower size."
            )
        order = np.argsort(-widths, kind="stable")
        may_pad = self._hides_padding() or (causal and self.spec.padding_id is not None)
        cuts = cuts_among(widths[order], max_tokens, PADDING_SHARE if may_pad else 0)
        return (order[start:end] for start, end in pairwise(cuts))

    def _hides_padding(self) -> bool:
        """If not, a row's output would depend on the others in its batch, so none is padded."""
        return self.spec.attention_mask and "pad" in self.spec.specials


def outputs_of(model: Model, batch: seqtok.Batch) -> Any:
    """What the user's function gives, with no gradients kept."""
    if hasattr(model, "save_pretrained"):
        raise seqtok.OptionError("Pass a function, such as lambda batch: model(**batch).logits.")
    shape = tuple(batch["input_ids"].shape)
    context: Any = nullcontext()
    if is_tensor(batch["input_ids"]):
        import torch

        context = torch.no_grad()
    with context:
        outputs = model(batch)
    if tuple(getattr(outputs, "shape", ()))[:2] != shape:
        found = getattr(outputs, "shape", type(outputs).__name__)
        raise InvalidInputError(
            f"The function must give an array that starts with the batch's shape {shape}, such as "
            f"the output's last_hidden_state or logits, and not {found}."
        )
    return outputs
