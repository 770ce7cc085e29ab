"""`MaskingCollator`: batches for masked-language-model training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

import seqtok

from .._tokenizers import as_tokenizer
from .arrays import Array
from .padding import attended, pads_with_residue
from .randomness import Stream
from .rows import bare_rows

IGNORED = -100
_DRAWS = 1 << 16


def masked_ids(spec: seqtok.Spec) -> Array:
    """For each id, the id that a masked model is shown in its place."""
    if "mask" not in spec.specials and not spec.masks:
        raise seqtok.OptionError(f"{spec.name} has no mask token, so it is not trained by masking.")
    return np.array([spec.vocab[spec.mask_of(token) or token] for token in spec.tokens])


def _replacements(spec: seqtok.Spec) -> tuple[Array, Array, Array]:
    """All the standard residues' ids, and for each id the start and size of its own kind in them.

    The size is 0 for an id that is never masked.
    """
    kinds, pools = {}, defaultdict(list)
    for i, (token, width) in enumerate(zip(spec.tokens, spec.widths.tolist(), strict=True)):
        if token in spec.structural or spec.mask_of(token) == token:
            continue
        letters = spec.spell(token)[:width]
        family = spec.family_of(letters[:1]) or next(iter(spec.residues), None)
        kinds[i] = (width, family, spec.mask_of(token))
        is_own = i < len(spec.tokens) - spec.added
        if family is None or (is_own and not letters.upper().strip(family.standard.upper())):
            pools[kinds[i]].append(i)
    starts, sizes = np.zeros((2, len(spec.tokens)), np.int64)
    edges = dict(zip(pools, np.cumsum([0, *map(len, pools.values())]).tolist(), strict=False))
    for i, kind in kinds.items():
        if kind in edges:
            starts[i], sizes[i] = edges[kind], len(pools[kind])
    return np.array([i for pool in pools.values() for i in pool]), starts, sizes


class MaskingCollator:
    """Chooses ``probability`` of the residue tokens: 80% are masked, 10% replaced and 10% kept.

    It takes sequences, or rows with ``input_ids`` such as a `Corpus` gives. Longer ones are
    cropped at random to ``max_length``, if that is given.
    """

    def __init__(
        self,
        tok: seqtok.Tokenizer,
        probability: float = 0.15,
        seed: int | None = None,
        *,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
    ) -> None:
        self._tok = as_tokenizer(tok)
        spec = self._tok.spec
        self._masked = masked_ids(spec)
        if not 0 <= probability <= 1:
            raise seqtok.OptionError(f"probability must be from 0 to 1, not {probability!r}.")
        # One masked k-mer could be read off its neighbours, so all that cover a base go together.
        self._span = spec.k if spec.overlapping else 1
        self._threshold = round((1 - (1 - probability) ** (1 / self._span)) * _DRAWS)
        self._pool, self._pool_starts, self._pool_sizes = _replacements(spec)
        self._maskable = self._pool_sizes > 0
        self._stream, self._max_length = Stream(seed), max_length
        self._options: dict[str, Any] = {
            "padding": True,
            "pad_to_multiple_of": pad_to_multiple_of,
            "return_tensors": "np",
        }
        self._pads_with_residue = pads_with_residue(spec)
        if self._pads_with_residue:
            self._options["return_attention_mask"] = True

    def set_epoch(self, epoch: int) -> None:
        """Restart the draws from this epoch's own seed, as a resumed run needs. It is optional."""
        self._stream.restart(epoch)

    def __call__(self, items: Sequence[Any]) -> seqtok.Batch:
        import torch

        rng, options = self._stream.generator(), self._options
        if self._max_length is not None:
            crop = {"truncation": True, "max_length": self._max_length, "truncation_side": "random"}
            options = {**options, **crop, "seed": rng}
        items = [items] if isinstance(items, str) else list(items)
        rows = bare_rows(self._tok.spec, items)
        batch = self._tok(items, **options) if rows is None else self._tok.collate(rows, **options)
        attends = batch["attention_mask"] if self._pads_with_residue else None
        batch["labels"] = self._mask(batch["input_ids"], attends, rng)
        return seqtok.Batch({key: torch.from_numpy(value) for key, value in batch.items()})

    def _mask(self, ids: Array, attends: Array | None, rng: np.random.Generator) -> Array:
        """Mask ``ids`` in place, and give the labels."""
        flat = ids.reshape(-1)
        # One 16-bit draw decides both whether a position is chosen and what then happens to it.
        draws = rng.bit_generator.random_raw(-(-flat.size // 4)).view(np.uint16)[: flat.size]
        chosen = (draws < self._threshold).nonzero()[0]
        chosen = chosen[self._maskable[flat[chosen]]]
        if attends is not None:
            chosen = chosen[attended(attends, ids.shape).ravel()[chosen]]
        fates = draws[chosen]
        if self._span > 1:
            back = np.arange(self._span)
            spans = chosen[:, None] - back
            inside = (chosen[:, None] % ids.shape[1] >= back) & self._maskable[
                flat.take(spans, mode="clip")
            ]
            chosen, fates = spans[inside], fates.repeat(inside.sum(1))
        labels = np.full(flat.size, IGNORED)
        labels[chosen] = flat[chosen]
        hidden = chosen[fates < round(0.8 * self._threshold)]
        replaced = chosen[fates >= round(0.9 * self._threshold)]
        old = flat[replaced]
        picks = (rng.random(len(old)) * self._pool_sizes[old]).astype(np.int64)
        flat[replaced] = self._pool[self._pool_starts[old] + picks]
        flat[hidden] = self._masked[labels[hidden]]
        return labels.reshape(ids.shape)
