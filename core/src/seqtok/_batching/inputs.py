"""Brings the many shapes that callers pass to one: a batch of strings, or of words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from copy import deepcopy
from os import PathLike
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.texts import Texts
from .._encoding.strings import as_text, as_texts, is_text, unwrapped
from .._errors import InvalidInputError
from .._spec import Spec


def are_pieces(value: Any, spec: Spec) -> bool:
    """Whether this is a list of a text model's tokens, which no text need spell."""
    if spec.kind != "text" or not isinstance(value, (list, tuple)):
        return False
    return all(isinstance(item, str) and item in spec.vocab for item in value)


def as_one_text(value: Any, spec: Spec, join: Callable[[list[str]], str]) -> Any:
    """The one text that a list stands for. Several sequences are never joined."""
    if value is None or is_text(value):
        return value
    items = as_texts(as_batch(value))
    if len(items) == 1 and items[0] not in spec.spellings:
        return items[0]
    for position, item in enumerate(items, 1):
        known = any(form in spec.vocab for form in (item, item.upper(), item.lower()))
        if not spec.is_sequence or not (len(item) == 1 or known):
            raise InvalidInputError(
                f"encode takes one input, and {item[:20]!r} is not a single token. For a "
                "batch, call the tokenizer. For parts of one text, pass is_split_into_words.",
                position=position,
            )
    return join(items)


def as_sides(text: Any, pair: Any, spec: Spec, words: bool) -> tuple[list[Any], bool]:
    """A call's batch, or the two halves of its pairs, and whether it was given a single input."""
    words = words or spec.kind == "names"
    if type(text) is list and pair is None and not words and text and type(text[0]) is str:
        return [text], False
    first, single = _side(text, words)
    if pair is not None:
        second, also_single = _side(pair, words)
        if single != also_single or len(first) != len(second):
            raise InvalidInputError("text and text_pair must hold as many items as each other.")
        return [first, second], single
    if not words and type(first) is not Texts and first and type(first[0]) in (tuple, list):
        for index, item in enumerate(first):
            if type(item) not in (tuple, list) or len(item) != 2:
                problem = "this is not a pair. For lists of tokens, pass is_split_into_words=True."
                raise InvalidInputError(problem, index=index)
        return list(zip(*first, strict=True)), False
    return [first], single


def _side(value: Any, words: bool) -> tuple[Sequence[Any], bool]:
    value = value.item() if getattr(value, "ndim", 1) == 0 else unwrapped(value)
    if type(value) is not list and is_text(value):
        return [[as_text(value)] if words else as_text(value)], True
    items = as_batch(value)
    if not words:
        return items, False
    if len(items) and is_text(items[0]):
        return [list(items)], True
    return [item if type(item) is list else _words(item, i) for i, item in enumerate(items)], False


def _words(item: Any, index: int) -> list[Any]:
    item = unwrapped(item)
    if is_text(item) or not isinstance(item, Iterable):
        raise InvalidInputError(f"{item!r} is not a list, as the other items are.", index=index)
    return list(as_batch(item))


def as_batch(value: Any) -> Sequence[Any]:
    """A list, tuple or `Texts`. The items are looked at later, and only if need be."""
    if type(value) in (list, tuple, Texts):
        return value  # type: ignore[no-any-return]
    if hasattr(value, "_fields"):
        raise InvalidInputError(f"A {type(value).__name__} is not a batch. Pass one of its fields.")
    if hasattr(column := getattr(value, "array", None), "_pa_array"):  # pandas, held in Arrow
        value = column.__arrow_array__()  # type: ignore[union-attr]
    if hasattr(value, "null_count") and hasattr(value, "type"):
        return _from_arrow(value)
    if isinstance(value, (Mapping, Set)) or hasattr(value, "columns"):
        raise InvalidInputError(f"Pass a list or one column, not a {type(value).__name__}.")
    if not isinstance(value, Iterable):
        raise InvalidInputError(f"{value!r} is not text or a batch of texts.")
    return value.tolist() if hasattr(value, "tolist") else list(value)


def snapshot(value: Any) -> Any:
    """An input or a batch as it is now, whatever the caller does to it later."""
    if value is None or type(value) in (str, bytes):
        return value
    value = value.item() if getattr(value, "ndim", 1) == 0 else unwrapped(value)
    if is_text(value):
        return as_text(value) if not isinstance(value, PathLike) else value
    if not isinstance(value, Iterable):
        return value
    items = as_batch(value)
    if type(items) is Texts:
        return deepcopy(items)
    if {*map(type, items)} <= {str}:
        return list(items)
    return list(map(snapshot, items))


def _from_arrow(column: Any) -> Sequence[Any]:
    kind = str(column.type)
    if column.null_count or not len(column) or not kind.endswith(("string", "binary")):
        return column.to_pylist()  # type: ignore[no-any-return]
    if hasattr(column, "chunks"):
        if column.num_chunks > 1:
            return _from_arrow(column.cast("large_binary").combine_chunks())
        column = column.chunk(0)
    _, offsets, data = column.buffers()
    edges = np.frombuffer(
        offsets, np.int64 if "large" in kind else np.int32, column.offset + len(column) + 1
    )
    return Texts.from_bytes(Ragged(np.frombuffer(data or b"", np.uint8), edges[column.offset :]))
