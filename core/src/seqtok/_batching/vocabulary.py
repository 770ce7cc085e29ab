"""The part of a tokenizer that only looks things up in its `Spec`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from .._errors import InvalidInputError
from .._spec import Spec
from .options import template_for

if TYPE_CHECKING:
    from torch import Tensor

    from .._arrays.runs import Array

_T = TypeVar("_T")


def input_names(spec: Spec) -> list[str]:
    """The keys of a batch that the model takes."""
    optional = {"token_type_ids": spec.type_ids, "attention_mask": spec.attention_mask}
    return ["input_ids", *(name for name, taken in optional.items() if taken)]


class _Role(Generic[_T]):
    """An attribute such as ``pad_token`` or ``pad_token_id``: ``None`` if the model has none."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._role, self._wants_id = name.partition("_")[0], name.endswith("_id")

    def __get__(self, instance: Vocabulary | None, owner: type) -> _T | None:
        if instance is None:
            return self  # type: ignore[return-value]
        spec = instance.spec
        return spec.id_of(self._role) if self._wants_id else spec.specials.get(self._role)  # type: ignore[return-value]


class Vocabulary:
    """Tokens, ids and the model's conventions, under the names that transformers uses."""

    spec: Spec

    bos_token, bos_token_id = _Role[str](), _Role[int]()
    eos_token, eos_token_id = _Role[str](), _Role[int]()
    unk_token, unk_token_id = _Role[str](), _Role[int]()
    sep_token, sep_token_id = _Role[str](), _Role[int]()
    pad_token, pad_token_id = _Role[str](), _Role[int]()
    cls_token, cls_token_id = _Role[str](), _Role[int]()
    mask_token, mask_token_id = _Role[str](), _Role[int]()

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def stop_token_id(self) -> int | None:
        """The id at which generation should stop: the first that closes a sequence."""
        return next(iter(self.spec.single.tail), self.spec.id_of("eos"))

    @property
    def model_max_length(self) -> int | None:
        """The most tokens the model takes, specials included, or ``None`` if that is unknown."""
        return self.spec.max_length

    @property
    def padding_side(self) -> str:
        return self.spec.padding_side

    @property
    def truncation_side(self) -> str:
        return self.spec.truncation_side

    @property
    def model_input_names(self) -> list[str]:
        return input_names(self.spec)

    @property
    def all_special_tokens(self) -> list[str]:
        return list(self.spec.special_tokens)

    @property
    def all_special_ids(self) -> list[int]:
        return [self.spec.vocab[token] for token in self.spec.special_tokens]

    @property
    def vocab_size(self) -> int:
        return len(self.spec.tokens)

    def __len__(self) -> int:
        return len(self.spec.tokens)

    def get_vocab(self) -> dict[str, int]:
        return dict(self.spec.vocab)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        """How many tokens the template adds."""
        return template_for(self.spec, pair).size

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]: ...
    @overload
    def convert_tokens_to_ids(self, tokens: None) -> None: ...
    def convert_tokens_to_ids(self, tokens: str | Iterable[str] | None) -> Any:
        """Look up exact tokens. Any other is the unknown token, or an error if there is none."""
        if tokens is None:  # as for a special token that the model lacks
            return None
        if not isinstance(tokens, str):
            return [self.convert_tokens_to_ids(token) for token in tokens]
        found = self.spec.vocab.get(tokens, self.unk_token_id)
        if found is None:
            raise InvalidInputError(f"{tokens!r} is not a token of {self.name}.", symbol=tokens)
        return found

    @overload
    def convert_ids_to_tokens(self, ids: int, skip_special_tokens: bool = False) -> str: ...
    @overload
    def convert_ids_to_tokens(
        self, ids: Sequence[int] | Array | Tensor, skip_special_tokens: bool = False
    ) -> list[str]: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """The token of an id, or the tokens of a row of ids."""
        from .ids import as_ids

        values, tokens = as_ids(ids, self.spec).tolist(), self.spec.tokens
        if isinstance(values, int):
            return tokens[values]
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        return [tokens[i] for i in values if i not in skipped]

    def get_special_tokens_mask(
        self,
        token_ids_0: Sequence[int] | Array | Tensor,
        token_ids_1: Sequence[int] | Array | Tensor | None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        """1 for special tokens, markers and separators: those that must not be masked."""
        if not already_has_special_tokens:
            sides = (token_ids_0, () if token_ids_1 is None else token_ids_1)
            parts = template_for(self.spec, token_ids_1 is not None).parts
            runs = ([1] if p.sequence is None else [0] * len(sides[p.sequence]) for p in parts)
            return [flag for run in runs for flag in run]
        if token_ids_1 is not None:
            raise InvalidInputError("Ids that already have special tokens are one sequence.")
        return [int(int(i) in self._structural) for i in token_ids_0]

    @cached_property
    def _structural(self) -> frozenset[int]:
        return frozenset(self.spec.vocab[token] for token in self.spec.structural)

    @overload
    def residue_mask(self, input_ids: Sequence[int]) -> list[bool]: ...
    @overload
    def residue_mask(self, input_ids: Sequence[Sequence[int]]) -> list[list[bool]]: ...
    @overload
    def residue_mask(self, input_ids: Array) -> Array: ...
    @overload
    def residue_mask(self, input_ids: Tensor) -> Tensor: ...
    def residue_mask(self, input_ids: Any) -> Any:
        """True where a token stands for residues, as ``<unk>`` and ``<mask>`` do.

        A tensor gives a tensor on its device, an array gives an array, and lists give lists.
        """
        from .ids import as_ids

        is_residue = self.spec.widths > 0
        if hasattr(input_ids, "detach"):
            import torch

            if input_ids.is_cpu:
                return torch.as_tensor(is_residue.take(as_ids(input_ids, self.spec)))
            return torch.from_numpy(is_residue).to(input_ids.device)[input_ids.long()]
        if hasattr(input_ids, "ndim"):
            return is_residue.take(as_ids(input_ids, self.spec))
        if len(input_ids) and hasattr(input_ids[0], "__len__"):
            return [self.residue_mask(row) for row in input_ids]
        return is_residue.take(as_ids(input_ids, self.spec)).tolist()
