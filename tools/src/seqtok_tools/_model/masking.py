"""`MaskingCollator`: batches for masked-language-model training."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

import seqtok
from seqtok import IGNORED, Ragged

from .._tokenizers import AnyTokenizer
from .arrays import Array
from .collating import Collator, as_labels, digest_of
from .randomness import Stream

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


class MaskingCollator(Collator):
    """Chooses some of the residue tokens: 80% are masked, 10% replaced and 10% kept.

    It takes sequences, or rows with ``input_ids`` such as a `Corpus` gives.

    probability: The share of the residue tokens that get a label.
    seed: Gives the same run each time, yet other draws in each epoch, worker and rank.
    max_length: Crop longer rows to this, at random.
    pad_to_multiple_of: Round the batch's width up to a multiple of this.
    packed: Give one row with no padding, as ``DataCollatorWithFlattening`` does.
    position_start: Where a packed sequence's positions start. By default, where the model's do.
    fixed: For validation: a sequence always gets the same masks, and is cropped at its end.
    resumable: Draw from the seed, the epoch and the batch alone, whatever came before it.
    """

    def __init__(
        self,
        tok: AnyTokenizer,
        probability: float = 0.15,
        seed: int | None = None,
        *,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        packed: bool = False,
        position_start: int | None = None,
        fixed: bool = False,
        resumable: bool = False,
    ) -> None:
        super().__init__(
            tok,
            Stream(seed, by_content=fixed or resumable),
            max_length=max_length,
            pad_to_multiple_of=pad_to_multiple_of,
            padding_side=None,
            packed=packed,
            position_start=position_start,
        )
        spec = self._tok.spec
        self._masked = masked_ids(spec)
        if not 0 <= probability <= 1:
            raise seqtok.OptionError(f"probability must be from 0 to 1, not {probability!r}.")
        # One masked k-mer could be read off its neighbours, so all that cover a base go together.
        self._span = spec.k if spec.overlapping else 1
        self._threshold = round((1 - (1 - probability) ** (1 / self._span)) * _DRAWS)
        self._pool, self._pool_starts, self._pool_sizes = _replacements(spec)
        self._maskable = self._pool_sizes > 0
        self._fixed, self._crop_side = fixed, "right" if fixed else "random"

    def _targets(self, rows: Ragged, rng: np.random.Generator) -> tuple[Ragged, Array]:
        shown = rows.with_ids(rows.ids.copy())
        if self._fixed:
            chosen = [np.empty(0, np.int64)]
            for index, start in enumerate(rows.starts):
                own_draws = self._stream.keyed(digest_of(rows[index]))
                chosen.append(start + self._mask(shown[index : index + 1], own_draws))
            places = np.concatenate(chosen)
        else:
            places = self._mask(shown, rng)
        hidden = as_labels(rows.ids.take(places))
        labels = np.full(len(rows.ids), IGNORED, hidden.dtype)
        labels[places] = hidden
        return shown, labels

    def _mask(self, rows: Ragged, rng: np.random.Generator) -> Array:
        """Mask ``rows`` in place, and give the places that were chosen."""
        ids = rows.ids
        # One 16-bit draw decides both whether a position is chosen and what then happens to it.
        draws = rng.bit_generator.random_raw(-(-ids.size // 4)).view(np.uint16)[: ids.size]
        chosen: Array = (draws < self._threshold).nonzero()[0]
        chosen = chosen[self._maskable.take(ids.take(chosen))]
        fates = draws.take(chosen)
        if self._span > 1:
            chosen, fates = self._spans(rows, chosen, fates)
        hidden = chosen.compress(fates < round(0.8 * self._threshold))
        replaced = chosen.compress(fates >= round(0.9 * self._threshold))
        masks, old = self._masked.take(ids.take(hidden)), ids.take(replaced)
        picks = (rng.random(len(old)) * self._pool_sizes.take(old)).astype(np.int64)
        ids[replaced] = self._pool.take(self._pool_starts.take(old) + picks)
        ids[hidden] = masks
        return chosen

    def _spans(self, rows: Ragged, lasts: Array, fates: Array) -> tuple[Array, Array]:
        """The overlapping k-mers that end at each chosen one, and the fate that they share."""
        spans = lasts[:, None] - np.arange(self._span)
        inside = spans >= rows.starts[rows.row_of(lasts), None]
        inside &= self._maskable[rows.ids.take(spans, mode="clip")]
        return spans[inside], fates.repeat(inside.sum(1))
