"""`Variants`: the batches and the scores of some variants."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

import seqtok

from .._model.arrays import consecutive, is_tensor, joined, like, zeros
from .._model.running import Batcher, Model, outputs_of
from .._positions import Array
from .._progress import progress_bar
from .edits import Edits, Selection, sections
from .logits import alike_ids, check_logits, log_sum
from .methods import Causal, Masked, Method, Pseudo, Ran, moves_a_boundary

_METHODS: dict[str, Callable[[seqtok.Spec, Edits], Method]] = {
    "masked": Masked,
    "causal": Causal,
    "pseudo": Pseudo,
}


class Variants:
    """What `variants` and `vcf_variants` return. No row is built until it is needed.

    names: The variants, in the order of the scores.
    indices: Where each of them stood in the input, from 0.
    skipped: Each name that ``skip_invalid`` set aside, and why.
    """

    def __init__(self, batcher: Batcher, edits: Edits) -> None:
        self._batcher, self._edits = batcher, edits
        self.names, self.indices, self.skipped = edits.names, edits.indices, edits.skipped

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Variants: {len(self):,}, and {len(self.skipped):,} skipped>"

    @cached_property
    def residues(self) -> list[slice]:
        """The residues of the wild type that each variant's window holds, from 0."""
        starts, ends = self._edits.residues()
        return list(map(slice, starts.tolist(), ends.tolist()))

    @cached_property
    def maskable(self) -> Array:
        """Whether ``method="masked"`` can score each variant."""
        maskable, spec = self._edits.is_substitution.copy(), self._batcher.spec
        for chosen in sections(len(self), self._edits.longest) if spec.k > 1 else ():
            maskable[chosen] &= ~moves_a_boundary(spec, self._edits.pairs(chosen))
        return maskable

    def select(self, chosen: ArrayLike | slice) -> Variants:
        """Some of the variants, by a boolean for each, their places in `names`, or a slice."""
        places = np.arange(len(self))[chosen]  # type: ignore[index]
        return Variants(self._batcher, Selection(self._edits, np.atleast_1d(places)))

    @cached_property
    def batch(self) -> seqtok.Batch:
        """A row for each mutant."""
        return self._batcher(self._edits.pairs(np.arange(len(self))).mutant)

    @cached_property
    def wild_batch(self) -> seqtok.Batch:
        """A row for the wild type in each variant's window."""
        return self._batcher(self._edits.pairs(np.arange(len(self))).wild)

    def pairs(self, size: int) -> Iterator[tuple[seqtok.Batch, seqtok.Batch]]:
        """The rows of `wild_batch` and of `batch`, for ``size`` variants at a time."""
        parts = map(self._edits.pairs, consecutive(len(self), size))
        return ((self._batcher(part.wild), self._batcher(part.mutant)) for part in parts)

    def run(
        self,
        model: Model,
        method: Literal["masked", "causal", "pseudo"] = "masked",
        max_tokens: int | None = None,
        *,
        progress: bool = True,
    ) -> Any:
        """log p(mutant) - log p(wild type) for each of `names`, on the CPU.

        model: Your function from a batch to its logits. It runs without gradients, and once for
            each distinct row.
        method: ``"masked"`` for the masked marginal of substitutions, ``"causal"`` for a causal
            model's log-likelihood, or ``"pseudo"`` for a masked model's pseudo-log-likelihood.
        max_tokens: The most in a batch, padding included. By default 8,192, or one row.
        progress: Show a bar on a terminal.
        """
        if method not in _METHODS:
            raise seqtok.OptionError(f"method must be one of {', '.join(map(repr, _METHODS))}.")
        scorer = _METHODS[method](self._batcher.spec, self._edits)
        with progress_bar(len(scorer.inputs), progress, " rows") as bar:
            for numbers in self._batcher.groups(
                scorer.inputs.lengths, max_tokens, scorer.pads_right
            ):
                if self._batcher.widths(scorer.inputs.lengths[numbers]).any():  # not all empty
                    scorer.read(self._ran(model, scorer, numbers))
                bar.update(len(numbers))
        return self._batcher.in_own_type(scorer.scores().astype(np.float32))

    def _ran(self, model: Model, scorer: Method, numbers: Array) -> Ran:
        rows, batcher = scorer.inputs.rows(numbers), self._batcher
        batch = batcher(rows, padding_side="right") if scorer.pads_right else batcher(rows)
        ids = batch["input_ids"]
        logits = outputs_of(model, batch)
        check_logits(batcher.spec, tuple(logits.shape))
        return Ran(numbers, ids, logits, batcher.first_columns(rows.lengths, ids.shape[1]))

    @cached_property
    def _masked(self) -> Masked:
        return Masked(self._batcher.spec, self._edits)

    @cached_property
    def masked_batch(self) -> seqtok.Batch:
        """A row for each distinct set of masked positions."""
        inputs = self._masked.inputs
        return self._batcher(inputs.rows(np.arange(len(inputs))))

    def masked_batches(self, size: int) -> list[seqtok.Batch]:
        """`masked_batch` in parts of at most ``size`` rows. `score` takes a list of logits."""
        whole, parts = self.masked_batch, consecutive(len(self._masked.inputs), size)
        slices = (slice(part[0], part[-1] + 1) for part in parts)
        return [seqtok.Batch({key: rows[part] for key, rows in whole.items()}) for part in slices]

    def score(self, logits: Any) -> Any:
        """The masked marginals, from the logits for `masked_batch`. It keeps their gradients."""
        masked, batcher = self._masked, self._batcher
        lengths, alike = masked.inputs.lengths, alike_ids(batcher.spec)
        logits = joined([part for _, part in batcher.parts(logits, lengths, "logits")])
        check_logits(batcher.spec, tuple(logits.shape))
        rows = masked.new.inputs
        columns = batcher.first_columns(lengths, logits.shape[1])[rows] + masked.new.tokens
        # The softmax's denominator is the same for both, so the logits' difference is enough.
        new, old = (log_sum(logits, rows, columns, alike[t.ids]) for t in (masked.new, masked.old))
        gains, variants = new - old, masked.new.sums // 2
        if is_tensor(gains):
            return zeros((len(self),), gains).index_add(0, like(variants, gains), gains)
        return np.bincount(variants, gains, len(self)).astype(gains.dtype)
