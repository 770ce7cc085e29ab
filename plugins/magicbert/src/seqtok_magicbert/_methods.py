"""The methods that MagicBERT's own tokenizer has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import seqtok

from ._decks import Deck

_Tokenizer = seqtok.Tokenizer if TYPE_CHECKING else object


class CardMethods(_Tokenizer):  # type: ignore[misc,valid-type]
    def card_token_ids(self) -> list[int]:
        """The ids of all cards, in order."""
        special = set(self.spec.special_tokens)
        return [i for i, token in enumerate(self.spec.tokens) if token not in special]

    def is_card_token(self, token: str) -> bool:
        """Whether this is exactly the name of a card in the vocabulary."""
        spec = self.spec
        return token in spec.vocab and token not in spec.special_tokens

    def is_card_id(self, token_id: int) -> bool:
        tokens = self.spec.tokens
        return bool(0 <= token_id < len(tokens)) and self.is_card_token(tokens[token_id])

    def convert_card_names_to_ids(self, names: Iterable[str] | Deck) -> Any:
        """A ``torch.long`` tensor of the cards' ids, with no special tokens."""
        names = [names] if isinstance(names, str) else names
        deck = names if isinstance(names, Deck) else list(names)
        return self([deck], add_special_tokens=False, return_tensors="pt", verbose=False).input_ids[
            0
        ]

    def encode(
        self,
        text: Any,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        padding: bool | str = "max_length",
        truncation: bool | str = False,
        max_length: int | None = None,
        stride: int = 0,
        padding_side: str | None = None,
        return_tensors: str | None = None,
        **options: Any,
    ) -> Any:
        """The ids of a deck or a batch of decks, padded to the length limit if there is one."""
        if padding == "max_length" and max_length is None and self.spec.max_length is None:
            padding = False
        return super().encode(
            text,
            text_pair,
            add_special_tokens=add_special_tokens,
            padding=padding,
            truncation=truncation,
            max_length=max_length,
            stride=stride,
            padding_side=padding_side,
            return_tensors=return_tensors,
            **options,
        )
