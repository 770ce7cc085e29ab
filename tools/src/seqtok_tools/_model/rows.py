"""Takes rows that were encoded earlier, as a corpus's are, back to their own ids."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seqtok import InvalidInputError, Ragged, Spec

from .arrays import Array
from .padding import attended, pads_with_residue


def bare_rows(spec: Spec, items: Sequence[Any]) -> Ragged | None:
    """The items' ids without template or padding, or ``None`` if the items are not ids."""
    given = _ids_of(items)
    if given is None:
        return None
    if pads_with_residue(spec) and all(map(_has_mask, items)):
        given = _under_masks(given, items)
    rows = _without_padding(spec, given)
    if not len(rows.ids):
        return rows
    starts, ends = rows.starts, rows.offsets[1:]
    for i in spec.single.head:
        starts = starts + ((rows.ids.take(starts, mode="clip") == i) & (starts < ends))
    for i in reversed(spec.single.tail):
        ends = ends - ((rows.ids[ends - 1] == i) & (starts < ends))
    bare = Ragged.gather(rows.ids, starts, ends - starts)

    lacks_template = bare.lengths == rows.lengths
    if spec.single.size and (odd := lacks_template & (rows.lengths < given.lengths)).any():
        raise _foreign(spec, int(odd.argmax()))  # what looked like padding was its last token
    _refuse_foreign(spec, bare, starts == rows.starts, ends == rows.offsets[1:])
    if spec.pair and spec.single.tail and spec.single.tail[-1] in bare.ids:
        raise InvalidInputError("A row is an encoded pair. Pass pairs as tuples of two texts.")
    return bare


def _ids_of(items: Sequence[Any]) -> Ragged | None:
    if items and isinstance(items[0], Mapping):
        if "input_ids" not in items[0]:
            raise InvalidInputError(f"Rows need input_ids, and have {list(items[0])}.")
        items = [item["input_ids"] for item in items]
    elif not any(map(_holds_ids, items)):
        return None
    arrays = [np.ravel(item) for item in items]
    ids = np.concatenate([array for array in arrays if array.size] or [np.empty(0, int)])
    return Ragged.from_lengths(ids, np.fromiter(map(len, arrays), np.int64))


def _holds_ids(item: Any) -> bool:
    is_row = isinstance(item, (list, tuple)) or hasattr(item, "ndim")
    return is_row and not isinstance(item, str) and np.asarray(item[:1]).dtype.kind in "iu"


def _has_mask(item: Any) -> bool:
    return isinstance(item, Mapping) and "attention_mask" in item


def _under_masks(rows: Ragged, items: Sequence[Any]) -> Ragged:
    """The ids that the items' own attention masks show."""
    masks = [np.ravel(item["attention_mask"]) for item in items]
    real = np.concatenate([attended(m, row.shape) for m, row in zip(masks, rows, strict=True)])
    return Ragged.from_lengths(rows.ids[real], rows.with_ids(real).sums())


def _without_padding(spec: Spec, rows: Ragged) -> Ragged:
    pad = spec.id_of("pad")
    real = rows.ids != pad
    if pad in spec.single.tail or real.all():
        return rows
    return Ragged.from_lengths(rows.ids[real], rows.with_ids(real).sums())


def _refuse_foreign(spec: Spec, bare: Ragged, had_no_head: Array, had_no_tail: Array) -> None:
    """Another tokenizer's template shows as special tokens at the ends of the rows' own ids.

    ``<unk>`` and ``<mask>`` may stand there, but not in place of this tokenizer's template.
    """
    specials = np.array([spec.vocab[token] for token in spec.special_tokens], np.int64)
    never_residues = specials[spec.widths[specials] == 0]
    filled = (bare.lengths > 0).nonzero()[0]
    foreign = np.zeros(len(filled), bool)
    for places, wanted, lacking in (
        (bare.starts[filled], spec.single.head, had_no_head),
        (bare.offsets[filled + 1] - 1, spec.single.tail, had_no_tail),
    ):
        ends = bare.ids[places, None]
        if spec.is_sequence or spec.single.size:  # free text may have its own, as GPT-2's has
            foreign |= (ends == never_residues).any(1)
        if wanted:
            foreign |= (ends == specials).any(1) & lacking[filled]
    if foreign.any():
        raise _foreign(spec, int(filled[foreign.argmax()]))


def _foreign(spec: Spec, index: int) -> InvalidInputError:
    return InvalidInputError(
        f"this row's special tokens are not those of {spec.name}, which are {spec.template!r}. "
        "Was it encoded by another tokenizer? For a corpus, use corpus.tokenizer.",
        index=index,
    )
