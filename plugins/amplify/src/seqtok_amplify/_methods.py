"""The methods of upstream's own tokenizer."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any

import seqtok

_Tokenizer = seqtok.Tokenizer if TYPE_CHECKING else object
_UPSTREAMS_ORDER = ("max_length", "add_special_tokens", "random_truncate")


class AmplifyMethods(_Tokenizer):  # type: ignore[misc,valid-type]
    @property
    def special_token_ids(self) -> set[int]:
        """The ids of the special tokens. The chain break is not one."""
        return {self.spec.vocab[token] for token in self.spec.special_tokens}

    def token_to_id(self, token: str) -> int:
        """The token's id, or that of ``<unk>``."""
        return int(self.convert_tokens_to_ids(token))

    def id_to_token(self, token_id: int) -> str:
        """The id's token, or ``<unk>``."""
        return str(self.spec.tokens[token_id]) if 0 <= token_id < len(self) else "<unk>"

    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        """As usual, but ``max_length`` always cuts: at random with ``random_truncate``.

        Called as upstream's collator calls it, with the length second, it gives a 1-D tensor.
        """
        if not _is_upstreams_call(args, options):
            return super().encode(text, *args, **_cutting(options))
        options = dict(zip(_UPSTREAMS_ORDER, args, strict=False), **options)
        if options["max_length"] is None:  # upstream then cuts nothing
            options.pop("random_truncate", None)
        return super().encode(text, **_cutting(options), return_tensors="pt")[0]


def _is_upstreams_call(args: tuple[Any, ...], options: dict[str, Any]) -> bool:
    if not args or "max_length" in options or "return_tensors" in options:
        return False
    return isinstance(args[0], Integral) or (args[0] is None and "random_truncate" in options)


def _cutting(options: dict[str, Any]) -> dict[str, Any]:
    """Upstream's options as the core's."""
    if options.pop("random_truncate", False):
        return {"truncation": True, **options, "truncation_side": "random"}
    return options if options.get("max_length") is None else {"truncation": True, **options}
