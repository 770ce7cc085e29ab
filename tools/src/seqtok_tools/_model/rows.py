"""Takes rows that were encoded earlier, as a corpus's are, back to their own ids."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seqtok import InvalidInputError, Ragged, Spec

from .arrays import Array
from .padding import attended, pads_with_residue


def ids_of(spec: Spec, items: Sequence[Any] | Ragged) -> Ragged | None:
    """The items' ids, checked and with no padding, or ``None`` if the items are not ids."""
    given = items if isinstance(items, Ragged) else _joined(items)
    if given is None:
        return None
    if given.ids.dtype != spec.dtype or given.highest() >= len(spec.tokens):
        given = _narrowed(spec, given)
    if pads_with_residue(spec) and not isinstance(items, Ragged) and all(map(_has_mask, items)):
        given = _under_masks(given, items)
    rows = _without_padding(spec, given)
    if rows is not given and spec.single.size:
        starts, ends = _inside_template(spec, rows)
        if (odd := (ends - starts == rows.lengths) & (rows.lengths < given.lengths)).any():
            raise _foreign(spec, int(odd.argmax()))  # what looked like padding was its last token
    return rows


def without_template(spec: Spec, rows: Ragged) -> Ragged:
    """Rows that may have the template, without it."""
    starts, ends = _own_tokens(spec, rows)
    return Ragged.gather(rows.ids, starts, ends - starts) if spec.single.size else rows


def has_whole_template(spec: Spec, rows: Ragged) -> bool:
    starts, ends = _own_tokens(spec, rows)
    return bool((rows.lengths - (ends - starts) == spec.single.size).all())


def _own_tokens(spec: Spec, rows: Ragged) -> tuple[Array, Array]:
    """Where each row's own tokens start and end. Another tokenizer's rows are an error."""
    starts, ends = _inside_template(spec, rows)
    _refuse_foreign(spec, rows, starts, ends)
    if spec.pair and spec.single.tail:
        closing = spec.single.tail[-1]
        at_ends = np.count_nonzero(ends < rows.offsets[1:])
        at_starts = np.count_nonzero(starts > rows.starts) * spec.single.head.count(closing)
        if np.count_nonzero(rows.ids == closing) > at_starts + at_ends:
            raise InvalidInputError("A row is an encoded pair. Pass pairs as tuples of two texts.")
    return starts, ends


def _inside_template(spec: Spec, rows: Ragged) -> tuple[Array, Array]:
    starts, ends = rows.starts, rows.offsets[1:]
    if len(rows.ids):
        for i in spec.single.head:
            starts = starts + ((rows.ids.take(starts, mode="clip") == i) & (starts < ends))
        for i in reversed(spec.single.tail):
            ends = ends - ((rows.ids[ends - 1] == i) & (starts < ends))
    return starts, ends


def _joined(items: Sequence[Any]) -> Ragged | None:
    if items and isinstance(items[0], Mapping):
        if "input_ids" not in items[0]:
            raise InvalidInputError(f"Rows need input_ids, and have {list(items[0])}.")
        items = [item["input_ids"] for item in items]
    elif not items or isinstance(items[0], str) or not any(map(_holds_ids, items)):
        return None
    if {*map(type, items)} != {np.ndarray} or {item.ndim for item in items} != {1}:
        items = [np.ravel(item) for item in items]
    ids = np.concatenate([*filter(len, items)] or [np.empty(0, int)])
    return Ragged.from_lengths(ids, np.fromiter(map(len, items), np.int64, len(items)))


def _narrowed(spec: Spec, rows: Ragged) -> Ragged:
    """In the narrowest type that holds all the tokenizer's ids, which these must be."""
    if rows.ids.dtype.kind not in "iu":
        raise InvalidInputError(f"Ids must be integers, not {rows.ids.dtype}.")
    if (outside := (rows.ids < 0) | (rows.ids >= len(spec.tokens))).any():
        place = int(outside.argmax())
        problem = f"{rows.ids[place]} is not an id of {spec.name}."
        raise InvalidInputError(problem, index=int(rows.row_of(place)))
    return rows.with_ids(rows.ids.astype(np.min_scalar_type(len(spec.tokens) - 1)))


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
    if pad is None or pad in spec.single.tail or real.all():
        return rows
    return Ragged.from_lengths(rows.ids[real], rows.with_ids(real).sums())


def _refuse_foreign(spec: Spec, rows: Ragged, starts: Array, ends: Array) -> None:
    """Another tokenizer's template shows as special tokens at the ends of the rows' own ids.

    ``<unk>`` and ``<mask>`` may stand there, but not in place of this tokenizer's template.
    """
    is_special = np.zeros(len(spec.tokens), bool)
    specials = (token for token in spec.special_tokens if not spec.spell(token).isspace())
    is_special[[spec.vocab[token] for token in specials]] = True  # a line end can be anywhere
    is_never_residue = is_special & (spec.widths == 0)
    filled = (starts < ends).nonzero()[0]
    foreign = np.zeros(len(filled), bool)
    for places, wanted, lacking in (
        (starts[filled], spec.single.head, starts == rows.starts),
        (ends[filled] - 1, spec.single.tail, ends == rows.offsets[1:]),
    ):
        outermost = rows.ids[places]
        if spec.is_sequence or spec.single.size:  # free text may have its own, as GPT-2's has
            foreign |= is_never_residue[outermost]
        if wanted:
            foreign |= is_special[outermost] & lacking[filled]
    if foreign.any():
        raise _foreign(spec, int(filled[foreign.argmax()]))


def _foreign(spec: Spec, index: int) -> InvalidInputError:
    return InvalidInputError(
        f"this row's special tokens are not those of {spec.name}, which are {spec.template!r}. "
        "Was it encoded by another tokenizer? For a corpus, use corpus.tokenizer.",
        index=index,
    )
