"""Gives AbLang2 an antibody's heavy and light chains apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import seqtok

_Tokenizer = seqtok.Tokenizer if TYPE_CHECKING else object


def _joined(pair: Any, index: int | None = None) -> str:
    is_pair = isinstance(pair, (tuple, list)) and len(pair) == 2
    if not is_pair or not all(isinstance(chain, str) for chain in pair):
        problem = "a pair is two str, heavy and then light. Write a missing chain as ''."
        raise seqtok.InvalidInputError(problem, index=index)
    return "|".join(pair)


def _items(column: Any) -> list[Any]:
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise seqtok.InvalidInputError("Pass one light chain for each heavy chain, both as str.")
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column)


def _holds_pairs(batch: Any) -> bool:
    return isinstance(batch, (list, tuple)) and bool(batch) and isinstance(batch[0], (list, tuple))


def _as_antibodies(text: Any, light: Any, options: dict[str, Any]) -> Any:
    """Pairs, in any of a call's forms, as ``heavy|light``. Other input stays as it is."""
    if getattr(text, "ndim", 1) == 2 and hasattr(text, "tolist"):
        text = text.tolist()
    elif isinstance(text, Iterator):
        text = list(text)
    in_words = options.get("is_split_into_words")
    if light is None and (in_words or not _holds_pairs(text)):
        return text
    if in_words or options.get("return_offsets_mapping"):
        raise seqtok.OptionError("For offsets or words, write each pair as 'heavy|light'.")
    if isinstance(text, str):
        return _joined((text, light))
    if light is not None:
        heavies, lights = _items(text), _items(light)
        if len(heavies) != len(lights):
            raise seqtok.InvalidInputError("Pass one light chain for each heavy chain.")
        text = zip(heavies, lights, strict=True)
    return [_joined(pair, index) for index, pair in enumerate(text)]


class PairMethods(_Tokenizer):  # type: ignore[misc,valid-type]
    """Reads a pair as ``heavy|light``, in every way of encoding."""

    def __call__(self, text: Any = None, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        return super().__call__(_as_antibodies(text, text_pair, options), None, *args, **options)

    def encode(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        return super().encode(_as_antibodies(text, text_pair, options), None, *args, **options)

    def encode_flat(self, text: Any, text_pair: Any = None, **options: Any) -> Any:
        return super().encode_flat(_as_antibodies(text, text_pair, options), **options)

    def tokenize(self, text: Any, pair: Any = None, *args: Any, **options: Any) -> Any:
        return super().tokenize(_as_antibodies(text, pair, options), None, *args, **options)

    def prompt(self, *args: Any, **options: Any) -> Any:
        raise seqtok.OptionError("ablang2 closes every chain, and generates none. Mask residues.")
