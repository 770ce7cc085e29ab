"""`FastTokenizer`: a ``PreTrainedTokenizerFast`` that is subclassed alike on versions 4 and 5."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import transformers
from transformers import BatchEncoding, PreTrainedTokenizerFast

from .._extras import release

Encode = Callable[..., BatchEncoding]


def by_name(method: Callable[..., Any], before: int, values: Sequence[Any]) -> dict[str, Any]:
    """Arguments given by position, after the first ``before``, under their names in ``method``."""
    if not values:
        return {}
    named = inspect.signature(method).bind_partial(None, *[None] * before, *values).arguments
    return dict(list(named.items())[before + 1 :])


def make_portable(config: dict[str, Any]) -> None:
    """Respell a ``tokenizer_config.json`` of version 5, whose list version 4 takes for a dict."""
    if isinstance(config.get("extra_special_tokens"), list):
        config["additional_special_tokens"] = config.pop("extra_special_tokens")


class _Base(PreTrainedTokenizerFast):
    def _engine_for(self, options: dict[str, Any]) -> Any:
        """What takes a call with these options in place of the backend, if anything does."""
        raise NotImplementedError

    def _on_backend(
        self, encode: Encode, texts: Sequence[Any], options: dict[str, Any]
    ) -> BatchEncoding:
        """Stands around each call that reaches the backend, once."""
        raise NotImplementedError

    def _special_state(self) -> Any:
        """A value that differs once a special token has been set."""
        return tuple(self._special_tokens_map.values())


class _Version5(_Base):
    def _encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:  # type: ignore[override]
        return self._on_backend(super()._encode_plus, (text, text_pair), options)


class _Version4(_Base):
    """Calls end in ``_batch_encode_plus``, there are two more ways in, and no batch decodes."""

    def _batch_encode_plus(self, batch_text_or_text_pairs: Any, **options: Any) -> BatchEncoding:
        parent: Any = super()
        return self._on_backend(parent._batch_encode_plus, (batch_text_or_text_pairs,), options)

    def encode_plus(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        return self._as_a_call("encode_plus", (text, text_pair), args, options)

    def batch_encode_plus(self, batch_text_or_text_pairs: Any, *args: Any, **options: Any) -> Any:
        return self._as_a_call("batch_encode_plus", (batch_text_or_text_pairs,), args, options)

    def _as_a_call(
        self, name: str, texts: Sequence[Any], args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        method = getattr(PreTrainedTokenizerFast, name)
        options |= by_name(method, len(texts), args)
        if self._engine_for(options):
            return self(*texts, **options)
        return method(self, *texts, **options)

    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        ids = token_ids.tolist() if hasattr(token_ids, "tolist") else token_ids
        if isinstance(ids, (list, tuple)) and ids and np.ndim(ids[0]):
            return self.batch_decode(list(ids), skip_special_tokens, **options)
        return super().decode(ids, skip_special_tokens, **options)

    def _special_state(self) -> Any:
        return self.all_special_tokens, self.special_tokens_map  # its map holds a list that grows


if TYPE_CHECKING:
    FastTokenizer = _Version5
else:
    FastTokenizer = _Version5 if release(transformers.__version__) >= (5,) else _Version4
