"""`Tokenizer`: the object that users call.

Modules that need NumPy are imported where they are first used, so that a new process reaches
its first ids without paying for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NoReturn

from stringzilla import translate

from ._alphabet import BAD
from ._batch import Batch
from ._encoder import Encoder, FunctionEncoder
from ._errors import InvalidInputError, OptionError, warn_length
from ._hooks import Preprocessor, Reader
from ._options import Options, check_decoding
from ._registry import Plugin
from ._spec import Spec
from ._table import Table
from ._vocabulary import Vocabulary

if TYPE_CHECKING:
    import tokenizers

    from ._pipeline import Pipeline
    from ._ragged import Array, Ragged

_FLAT_OPTIONS = {
    *("add_special_tokens", "is_split_into_words", "verbose"),
    *("truncation", "max_length", "truncation_side", "seed"),
}


class Tokenizer(Vocabulary):
    """An immutable, thread-safe and picklable tokenizer. `seqtok.get` builds one."""

    encoder: Encoder
    _plugin: Plugin
    methods: type | None
    _preprocess: Preprocessor | None
    _quick_table: bytes | None
    _head: tuple[int, ...]
    _tail: tuple[int, ...]
    _limit: int

    def __init__(self, spec: Spec, plugin: Plugin, methods: type | None) -> None:
        table = Table(spec)
        if spec.added:
            from ._added import AddedTokens, without_added

            encoder: Any = AddedTokens(spec, build(without_added(spec), plugin))
            preprocess = encoder.preprocess
        else:
            encoder = plugin.call("seqtok_encoder", spec=spec, encode=table) or table
            preprocess = plugin.call("seqtok_preprocessor", spec=spec)
        try:
            quick_table = table.alphabet.quick_table if encoder is table else None
        except ValueError as error:
            raise plugin.fault(f"gave a Spec that needs more: {error}.") from error
        state = {
            "spec": spec,
            "encoder": encoder if isinstance(encoder, Encoder) else FunctionEncoder(spec, encoder),
            "_plugin": plugin,
            "methods": methods,
            "_preprocess": preprocess,
            "_quick_table": None if preprocess else quick_table,
            "_head": spec.single.head,
            "_tail": spec.single.tail,
            "_limit": spec.max_length or 1 << 62,
        }
        for name, value in state.items():
            object.__setattr__(self, name, value)

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        **options: Any,
    ) -> Batch:
        """Encode one input or a batch. The options are those of a transformers tokenizer."""
        if text_target is not None:
            labels = self._run(text_target, text_pair_target, options)
            if text is None:
                return labels
            return Batch(self._run(text, text_pair, options), labels=labels["input_ids"])
        if text_pair_target is not None:
            raise OptionError("text_pair_target needs text_target.")
        if type(text) is str and text_pair is None and not options and not self.spec.type_ids:
            ids = Tokenizer.encode(self, text)
            return Batch(input_ids=ids, attention_mask=[1] * len(ids))
        return self._run(text, text_pair, options)

    def _run(self, text: Any, pair: Any, options: dict[str, Any]) -> Batch:
        return self._pipeline.batch(text, pair, Options(self.spec, **options))

    def encode(self, text: Any, text_pair: Any = None, **options: Any) -> Any:
        """The ids of one input: a string, or a list of its tokens."""
        if type(text) is str and text_pair is None and not options:
            table = self._quick_table
            body = translate(text.encode(), table) if table and text.isascii() else None
            if body is None or BAD in body:
                body = self._one(text)
            if body is not None:
                ids = [*self._head, *body, *self._tail]
                if len(ids) > self._limit:
                    warn_length(self.name, self._limit)
                return ids
        return self._pipeline.ids(text, text_pair, Options(self.spec, **options))

    def _one(self, text: str) -> Sequence[int] | None:
        try:
            return self.encoder.one(self._preprocess([text])[0] if self._preprocess else text)
        except InvalidInputError:
            return None  # the batch path raises it again, placed in the caller's own text

    def encode_flat(self, text: Any, text_pair: Any = None, **options: Any) -> Ragged:
        """A batch's ids, unpadded and in the narrowest type. Takes the truncation options."""
        if unknown := options.keys() - _FLAT_OPTIONS:
            raise OptionError(f"encode_flat does not take the option {unknown.pop()!r}.")
        return self._pipeline.flat(text, text_pair, Options(self.spec, **options))

    def spans(self, texts: Any) -> tuple[Array, Array]:
        """The start and end offsets of ``encode_flat(texts, add_special_tokens=False).ids``."""
        return self._pipeline.spans(texts)

    def tokenize(
        self, text: Any, pair: Any = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        """The tokens of one input."""
        options.setdefault("verbose", False)
        ids = Tokenizer.encode(self, text, pair, add_special_tokens=add_special_tokens, **options)
        return list(self.convert_ids_to_tokens(ids))

    def preprocess(self, texts: Sequence[Any]) -> list[Any]:
        """A batch as the plugin's preprocessor leaves it."""
        return list(self._pipeline.prepare(list(texts)))

    def with_spec(self, spec: Spec) -> Tokenizer:
        """A tokenizer from the same plugin for a changed `Spec`."""
        return build(spec, self._plugin)

    def collate(self, rows: Any, **options: Any) -> Batch:
        """Finish a batch from rows of ids that have no special tokens yet, as a call would."""
        return self._pipeline.collate(rows, Options(self.spec, **options))

    def pad(self, encoded_inputs: Any, padding: bool | str = True, **options: Any) -> Batch:
        """Pad rows that already have their special tokens: a list of dicts, or a dict of lists."""
        from ._pad import pad

        return pad(self.spec, encoded_inputs, {"padding": padding, **options})

    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        """The text of a row of ids, or the texts of several rows."""
        if options:
            check_decoding(self.spec, **options)
        if type(token_ids) is list and type(self.encoder) is Table:
            text = self.encoder.decoder.one(token_ids, skip_special_tokens)
            if text is not None:
                return text
        ids = token_ids.tolist() if getattr(token_ids, "ndim", 1) == 0 else token_ids
        ids = [ids] if isinstance(ids, int) else ids
        if len(ids) and getattr(ids[0], "ndim", isinstance(ids[0], (list, tuple))):
            return self.batch_decode(ids, skip_special_tokens)
        try:
            return self.batch_decode([ids], skip_special_tokens)[0]
        except InvalidInputError as error:
            error.index = None
            raise

    def batch_decode(
        self, sequences: Any, skip_special_tokens: bool = False, **options: Any
    ) -> list[Any]:
        """The text of each row. With ``skip_special_tokens``, every residue keeps its place."""
        from ._ids import as_rows

        if options:
            check_decoding(self.spec, **options)
        return self.encoder.decode(as_rows(sequences, self.spec), skip_special_tokens)

    @cached_property
    def _pipeline(self) -> Pipeline:
        from ._pipeline import Pipeline

        return Pipeline(self.spec, self._preprocess, self.encoder)

    @cached_property
    def reader(self) -> Reader | None:
        """The plugin's reader for files that only this model takes, if it has one."""
        return self._plugin.call("seqtok_reader", spec=self.spec)  # type: ignore[no-any-return]

    @property
    def backend_tokenizer(self) -> tokenizers.Tokenizer:
        """A new ``tokenizers.Tokenizer``, compiled from the same `Spec`."""
        return self.encoder.backend()

    def to_hf(self) -> Any:
        """A ``PreTrainedTokenizerFast`` with these ids, input rules and methods."""
        from .hf import wrap

        return wrap(self)

    def save_pretrained(
        self, save_directory: str | PathLike[str], *, auto_class: bool = False
    ) -> tuple[str, ...]:
        """Write a folder that `seqtok.convert` restores and plain ``AutoTokenizer`` loads."""
        from ._saving import save

        return save(self, save_directory, auto_class)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(
            f"A tokenizer is immutable. Pass {name}= to seqtok.get or to the call."
        )

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A tokenizer is immutable.")

    def __reduce__(self) -> tuple[Any, ...]:
        return build, (self.spec, self._plugin)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {len(self)} tokens, {self.spec.template!r}>"


def build(spec: Spec, plugin: Plugin) -> Tokenizer:
    """Run a plugin's hooks for ``spec``."""
    methods = plugin.call("seqtok_methods", spec=spec)
    tokenizer: Tokenizer = with_methods(Tokenizer, methods)(spec, plugin, methods)
    return tokenizer


@cache
def with_methods(base: type, methods: type | None) -> type:
    """``base``, under a plugin's mixin if it has one."""
    if methods is None:
        return base
    return type(base.__name__, (methods, base), {"__module__": base.__module__})
