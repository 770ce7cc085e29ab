"""The types of what users pass to a tokenizer, for type checkers and editors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict

from .batch import Labeller

if TYPE_CHECKING:
    import numpy as np
    import torch


class Indexable(Protocol):
    """An array, a tensor, or a sequence object such as Biopython's."""

    def __len__(self) -> int: ...
    def __getitem__(self, key: slice, /) -> object: ...


Input: TypeAlias = Iterable[object] | Indexable
"""One text, or a batch of texts or of pairs, in any container."""
Row: TypeAlias = "SupportsIndex | Sequence[SupportsIndex] | np.ndarray | torch.Tensor"
Rows: TypeAlias = "Iterable[Sequence[SupportsIndex] | np.ndarray | torch.Tensor] | torch.Tensor"
Padding: TypeAlias = bool | Literal["longest", "max_length", "do_not_pad"]
Truncation: TypeAlias = (
    bool | Literal["longest_first", "only_first", "only_second", "do_not_truncate"]
)


class TokenizeOptions(TypedDict, total=False):
    """The options that decide which of a text's tokens a row has."""

    is_split_into_words: bool
    truncation: Truncation | None
    max_length: int | None
    truncation_side: Literal["left", "right", "random"] | None
    seed: int | Sequence[int] | np.random.Generator | None
    verbose: bool


class FlatOptions(TokenizeOptions, total=False):
    add_special_tokens: bool


class ShapeOptions(FlatOptions, total=False):
    """All the options of a call but ``return_tensors``, which decides its result's type."""

    padding: Padding
    pad_to_multiple_of: int | None
    padding_side: Literal["left", "right"] | None
    stride: int
    device: str | int | torch.device | None
    return_attention_mask: bool | None
    return_token_type_ids: bool | None
    return_special_tokens_mask: bool
    return_offsets_mapping: bool
    return_overflowing_tokens: bool
    return_length: bool


class CallOptions(ShapeOptions, total=False):
    """The options of a call."""

    return_tensors: Literal["np", "pt"] | None


class LabelOptions(ShapeOptions, total=False):
    labels_from: Labeller | None


class PadOptions(TypedDict, total=False):
    padding_side: Literal["left", "right"] | None
    return_attention_mask: bool | None
    return_tensors: Literal["np", "pt"] | None
    device: str | int | torch.device | None
    verbose: bool


class DecodeOptions(TypedDict, total=False):
    clean_up_tokenization_spaces: bool | None
