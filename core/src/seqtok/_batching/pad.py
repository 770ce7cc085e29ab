"""`Tokenizer.pad`: makes a batch from rows that were encoded apart."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sized
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array, lengths_of
from .._errors import InvalidInputError, OptionError
from .._spec import Spec
from .batch import IGNORED, Batch
from .hints import PadOptions
from .ids import as_rows
from .masks import attended, form_of
from .offsets import paired_up
from .options import Options
from .output import Output, in_type
from .pipeline import Pipeline

_PADDED_WITH = {"token_type_ids": 0, "special_tokens_mask": 1}
_LABELS = ("labels", "label", "label_ids")
_TAKES = {"padding", "max_length", "pad_to_multiple_of", *PadOptions.__optional_keys__}


def pad(
    pipeline: Pipeline, plan: Callable[[dict[str, Any]], Options], encoded: Any, **keywords: Any
) -> Batch:
    spec = pipeline.spec
    if unknown := keywords.keys() - _TAKES:
        raise OptionError(f"pad does not take the option {unknown.pop()!r}.")
    columns, single = _columns(encoded)
    rows, given_mask = columns.pop("input_ids"), columns.pop("attention_mask", None)
    if keywords.get("return_tensors") is None and not isinstance(rows, Ragged) and len(rows):
        kinds = {"torch": "pt", "numpy": "np"}  # as in transformers, tensors stay tensors
        keywords["return_tensors"] = kinds.get(type(rows[0]).__module__)
    if keywords.get("return_attention_mask") is None and given_mask is not None:
        keywords["return_attention_mask"] = True
    options = plan(keywords | {"truncation": False})

    ids = as_rows(rows, spec)
    output = Output(spec, pipeline.before_outputs(options), ids)
    batch = output.batch()
    if given_mask is not None and options.mask and (mask := _own_mask(given_mask, ids)):
        batch["attention_mask"] = form_of(spec).convert(output.field(mask, 0))
    batch = pipeline.finish(batch, options)

    for key, column in columns.items():
        if key not in batch:  # else a plugin has just made it again, for the padded rows
            padded = _padded(key, column, ids, output, spec)
            batch[key] = in_type(padded, options.tensors, key)
    if options.device is not None:
        batch.to(options.device)
    return Batch({k: v[0] for k, v in batch.items()}) if single and not options.tensors else batch


def _columns(encoded: Any) -> tuple[dict[str, Any], bool]:
    """The rows of each field, and whether ``encoded`` was a single row."""
    if not isinstance(encoded, Mapping):
        rows = list(encoded)
        if not all(isinstance(row, Mapping) for row in rows):
            raise InvalidInputError("pad takes a dict of rows or a list of dicts.")
        keys = rows[0] if rows else ["input_ids"]
        encoded = {key: [row[key] for row in rows] for key in keys}
    if "input_ids" not in encoded:
        raise InvalidInputError(f"pad needs input_ids, and was given {list(encoded)}.")
    ids = encoded["input_ids"]
    if len(ids) and (type(ids[0]) is int or getattr(ids[0], "ndim", 1) == 0):
        return {key: [value] for key, value in encoded.items()}, True
    return dict(encoded), False


def _padded(key: str, column: Any, ids: Ragged, output: Output, spec: Spec) -> Any:
    """A field that has a value for each token, padded. Any other as it is."""
    lengths = _row_lengths(column)
    if lengths is None:
        return column
    if not np.array_equal(lengths, ids.lengths):
        if key in _LABELS:
            _refuse_residue_labels(key, lengths, ids, spec)
        return column
    rows = _lists(column)
    if key in _PADDED_WITH:
        return output.field(Ragged.from_rows(rows), _PADDED_WITH[key])
    if key == "offset_mapping":
        spans = np.array([span for row in rows for span in row], int).reshape(-1, 2)
        return output.pairs(paired_up(spans[:, 0], spans[:, 1], ids))
    if key == "labels":  # which need not be integers
        return output.pad_lists(list(map(list, rows)), IGNORED)
    return column


def _refuse_residue_labels(key: str, lengths: Array, ids: Ragged, spec: Spec) -> None:
    widths = spec.widths.take(ids.ids)
    tokens = ids.with_ids(widths > 0).sums()
    residues = (
        tokens + (spec.k - 1) * (tokens > 0) if spec.overlapping else ids.with_ids(widths).sums()
    )
    if np.array_equal(lengths, residues) or np.array_equal(lengths, tokens):
        index = int((lengths != ids.lengths).argmax())
        raise InvalidInputError(
            f"there are {lengths[index]} {key} for {ids.lengths[index]} ids, so they would stand "
            f"at the wrong positions. Give one for each id, with {IGNORED} at special tokens, "
            "as seqtok_tools.align_labels does.",
            index=index,
        )


def _lists(column: Any) -> list[Any]:
    return [row.tolist() if hasattr(row, "tolist") else row for row in column]


def _row_lengths(column: Any) -> Array | None:
    """``None`` for a field that has one number or one text a row."""
    for row in column:
        if isinstance(row, str) or not isinstance(row, Sized) or getattr(row, "ndim", 1) == 0:
            return None
    return lengths_of(column)


def _own_mask(given: Any, ids: Ragged) -> Ragged | None:
    """The caller's mask as 1 and 0, unless it hides nothing."""
    lengths = _row_lengths(given)
    if lengths is None or not np.array_equal(lengths, ids.lengths):
        raise InvalidInputError("attention_mask and input_ids differ in length.")
    if all(type(row) is list and row.count(1) == len(row) for row in given):
        return None
    attends = attended(np.array([value for row in _lists(given) for value in row]))
    return None if attends.all() else ids.with_ids(attends.view(np.uint8))
