"""`Tokenizer.pad`: makes a batch from rows that were encoded apart."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._batch import Batch
from ._errors import InvalidInputError, OptionError
from ._ids import as_rows
from ._offsets import paired_up
from ._options import Options
from ._output import Output
from ._ragged import Ragged, lengths_of
from ._spec import Spec

_PADDED_WITH = {"token_type_ids": 0, "special_tokens_mask": 1}
_TAKES = {
    *("padding", "max_length", "pad_to_multiple_of", "padding_side"),
    *("return_attention_mask", "return_tensors", "device", "verbose"),
}


def pad(spec: Spec, encoded: Any, keywords: dict[str, Any]) -> Batch:
    if unknown := keywords.keys() - _TAKES:
        raise OptionError(f"pad does not take the option {unknown.pop()!r}.")
    columns, single = _columns(encoded)
    rows = columns.pop("input_ids")
    if keywords.get("return_tensors") is None and not isinstance(rows, Ragged) and len(rows):
        kinds = {"torch": "pt", "numpy": "np"}  # as in transformers, tensors stay tensors
        keywords["return_tensors"] = kinds.get(type(rows[0]).__module__)
    options = Options(spec, truncation=False, **keywords)
    ids = as_rows(rows, spec)
    output = Output(spec, options, ids, ids.longest)
    batch = output.batch()

    given = columns.pop("attention_mask", None)
    if given is not None and options.mask and not all(_attends(row, spec) for row in given):
        batch["attention_mask"] = _padded_mask(given, ids, output, spec, options)
    for key, column in columns.items():
        if key in _PADDED_WITH and _per_token(column, ids):
            batch[key] = output.field(Ragged.from_rows(_lists(column)), _PADDED_WITH[key])
        elif key == "labels" and _per_token(column, ids):  # which need not be integers
            batch[key] = _stacked(
                key, output.pad_lists(list(map(list, _lists(column))), -100), options
            )
        elif key == "offset_mapping" and _per_token(column, ids):
            spans = np.array([span for row in _lists(column) for span in row], int).reshape(-1, 2)
            batch[key] = output.pairs(paired_up(spans[:, 0], spans[:, 1], ids))
        else:
            batch[key] = _stacked(key, column, options)
    return Batch({k: v[0] for k, v in batch.items()}) if single and not options.tensors else batch


def _columns(encoded: Any) -> tuple[dict[str, Any], bool]:
    if not isinstance(encoded, Mapping):
        rows = list(encoded)
        if not all(isinstance(row, Mapping) for row in rows):
            raise InvalidInputError("pad takes a dict of rows or a list of dicts.")
        encoded = (
            {key: [row[key] for row in rows] for key in rows[0]} if rows else {"input_ids": []}
        )
    if "input_ids" not in encoded:
        raise InvalidInputError(f"pad needs input_ids, and was given {list(encoded)}.")
    ids = encoded["input_ids"]
    if len(ids) and (type(ids[0]) is int or getattr(ids[0], "ndim", 1) == 0):
        return {key: [value] for key, value in encoded.items()}, True
    return dict(encoded), False


def _lists(column: Any) -> list[Any]:
    return [row.tolist() if hasattr(row, "tolist") else row for row in column]


def _per_token(column: Any, ids: Ragged) -> bool:
    try:
        return np.array_equal(lengths_of(column), ids.lengths)
    except TypeError:  # one label a row
        return False


def _is_additive(row: Any, spec: Spec) -> bool:
    return spec.additive_mask and np.asarray(row).dtype.kind == "f"


def _attends(row: Any, spec: Spec) -> bool:
    """Whether a row's mask hides nothing."""
    if type(row) is list:
        return row.count(1) == len(row)
    return bool((np.asarray(row) == (0 if _is_additive(row, spec) else 1)).all())


def _padded_mask(given: Any, ids: Ragged, output: Output, spec: Spec, options: Options) -> Any:
    if not _per_token(given, ids):
        raise InvalidInputError("attention_mask and input_ids differ in length.")
    rows = [(np.asarray(row) == 0) == _is_additive(row, spec) for row in given]
    mask = output.field(Ragged.from_lengths(np.concatenate(rows).view(np.uint8), ids.lengths), 0)
    return additive(mask) if spec.additive_mask and options.tensors else mask


def additive(mask: Any) -> Any:
    """A 1/0 tensor as 0 where it attends and -inf where it does not."""
    if isinstance(mask, np.ndarray):
        return np.where(mask, np.float32(0), np.float32("-inf"))
    return mask.float().log()


def _stacked(key: str, column: Any, options: Options) -> Any:
    """A field that is not padded: numbers become a tensor, and text stays a list."""
    values = _lists(column)
    if not options.tensors or not values or isinstance(values[0], str):
        return values
    try:
        if options.tensors == "np":
            return np.array(values)
        import torch

        return torch.tensor(values, device=options.device)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidInputError(f"The field {key!r} makes no tensor: {error}") from None
