"""`Encoder`: the step from a batch to ids, and what else depends on how that step works."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from .._errors import OptionError
from .._spec import Spec

if TYPE_CHECKING:
    import tokenizers

    from .._arrays.ragged import Ragged
    from .._arrays.runs import Array
    from .decoder import Decoder

Preprocessor: TypeAlias = Callable[[Sequence[str]], Sequence[str]]
Listed: TypeAlias = tuple[Sequence[int], Sequence[tuple[int, int]]]


class Encoder:
    """The base for encode overrides. Only `__call__` must be written."""

    is_backend = False
    """Whether it does nothing but run `backend`, which transformers can then do in its place."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def __call__(self, batch: Any) -> Ragged:
        """One row of ids for each input, without the template's tokens.

        For sequence models ``batch`` is a `Texts`. Otherwise it is a list, of strings or of
        lists of words. The result belongs to the caller, which may write to it.
        """
        raise NotImplementedError

    def one(self, text: str) -> Sequence[int] | None:
        """The ids of one string, by a quicker way than a batch of one. Else ``None``."""
        return None

    def spans(self, batch: Any) -> tuple[Array, Array]:
        """For every id of the batch in turn, the characters it came from: starts and ends."""
        raise OptionError(f"{self.spec.name} gives no offsets: its encoder does not track them.")

    def with_spans(self, batch: Any) -> tuple[Ragged, Array, Array]:
        """The ids and `spans` of names or free text, for an encoder that finds both at once."""
        return self(batch), *self.spans(batch)

    def lists_with_spans(self, texts: list[str]) -> list[Listed] | None:
        """Each string's ids and offsets, if that is quicker than `spans`. Else ``None``."""
        return None

    def decode(self, rows: Ragged, skip_special_tokens: bool) -> list[Any]:
        """What each row of ids stands for. The ids are all in the vocabulary."""
        return self.decoder(rows, skip_special_tokens)

    def decode_one(self, ids: list[Any], skip_special_tokens: bool) -> Any:
        """`decode` for one unchecked list, by a quicker way than a batch of one. Else ``None``."""
        if type(self).decode is Encoder.decode:
            return self.decoder.one(ids, skip_special_tokens)
        return None

    def join(self, tokens: Sequence[str]) -> str:
        """The text that reads as these tokens."""
        return "".join(map(self.spec.spell, tokens))

    def backend(self) -> tokenizers.Tokenizer:
        """A new ``tokenizers.Tokenizer`` that gives the same ids on text from `join`."""
        from .backend import compile_backend

        return compile_backend(self.spec)

    def extra_files(self) -> dict[str, str]:
        """More text files for a saved folder, by name."""
        return {}

    @cached_property
    def decoder(self) -> Decoder:
        """What `decode` uses unless it is overridden: each token's spelling in turn."""
        from .decoder import Decoder

        return Decoder(self.spec)


class FunctionEncoder(Encoder):
    """An encode override that is a plain function. The encoder that it wraps does the rest."""

    def __init__(self, function: Callable[[Any], Ragged], wrapped: Encoder) -> None:
        super().__init__(wrapped.spec)
        self._function, self._wrapped = function, wrapped

    def __call__(self, batch: Any) -> Ragged:
        return self._function(batch)

    def decode(self, rows: Ragged, skip_special_tokens: bool) -> list[Any]:
        return self._wrapped.decode(rows, skip_special_tokens)

    def join(self, tokens: Sequence[str]) -> str:
        return self._wrapped.join(tokens)

    def backend(self) -> tokenizers.Tokenizer:
        return self._wrapped.backend()

    def extra_files(self) -> dict[str, str]:
        return self._wrapped.extra_files()
