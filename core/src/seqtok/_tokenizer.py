"""`Tokenizer`: the object that users call. It is handed its parts, and runs no hook.

Modules that need NumPy are imported where they are first used, so that a new process reaches
its first ids without paying for them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from os import PathLike
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    NamedTuple,
    NoReturn,
    Protocol,
    TypeAlias,
    Unpack,
    overload,
)

from stringzilla import translate

from ._batching.batch import Batch, Labeller, Outputs
from ._batching.help import OwnHelp
from ._batching.hints import (
    CallOptions,
    DecodeOptions,
    FlatOptions,
    Input,
    LabelOptions,
    Padding,
    PadOptions,
    Row,
    Rows,
    ShapeOptions,
    TokenizeOptions,
)
from ._batching.lists import Lists
from ._batching.options import Options, check_decoding
from ._batching.prompts import open_ended
from ._batching.vocabulary import Vocabulary
from ._encoding.alphabet import BAD
from ._encoding.encoder import Encoder, Preprocessor
from ._errors import InvalidInputError, OptionError
from ._spec import Spec

if TYPE_CHECKING:
    from pathlib import Path

    import tokenizers
    from numpy.typing import ArrayLike
    from torch import Tensor

    from ._arrays.ragged import Ragged
    from ._arrays.runs import Array
    from ._batching.pipeline import Pipeline
    from .hf import SeqtokTokenizer

Reader: TypeAlias = Callable[["Path"], Iterable[tuple[str, Any]] | None]


_HELP = OwnHelp("An immutable, thread-safe and picklable tokenizer. `seqtok.get` builds one.")


class Maker(Protocol):
    """The plugins that a tokenizer came from, for what it needs of them later."""

    def build(self, spec: Spec) -> Tokenizer: ...
    def option_help(self, spec: Spec) -> dict[str, str]: ...
    def reader(self, spec: Spec) -> Reader | None: ...
    def for_kind(self, spec: Spec, kind: str | None) -> Spec | None: ...


class Parts(NamedTuple):
    """What plugins made of a `Spec`. Functions are in the order in which they run."""

    spec: Spec
    preprocessors: Sequence[Preprocessor]
    encoder: Encoder
    outputs: Sequence[Outputs]
    mixins: tuple[type, ...]
    maker: Maker


class Tokenizer(Vocabulary):
    __doc__ = _HELP

    encoder: Encoder
    _parts: Parts
    _plans: Callable[..., Options]
    _defaults: Options
    _lists: Lists
    _shortest_way: tuple[bytes | None, tuple[int, ...], tuple[int, ...], int]

    def __init__(self, parts: Parts) -> None:
        spec, defaults = parts.spec, Options(parts.spec)
        lists = Lists(spec, parts.preprocessors, parts.encoder)
        head, tail, size = defaults.frame
        vars(self).update(
            spec=spec,
            encoder=parts.encoder,
            _parts=parts,
            _plans=lru_cache(64, typed=True)(partial(Options, spec)),
            _defaults=defaults,
            _lists=lists,
            _shortest_way=(lists.table, head, tail, defaults.fits - size),
        )

    def _options(self, keywords: Mapping[str, Any]) -> Options:
        if not keywords:
            return self._defaults
        if "seed" in keywords:  # which seldom comes twice, and may be a list
            return Options(self.spec, **keywords)
        try:
            return self._plans(**keywords)
        except TypeError:  # a wrong option, perhaps one that cannot be hashed: have it named
            return Options(self.spec, **keywords)

    @overload
    def __call__(
        self,
        text: Input | None = None,
        text_pair: Input | None = None,
        text_target: Input | None = None,
        text_pair_target: Input | None = None,
        *,
        return_tensors: None = None,
        **options: Unpack[LabelOptions],
    ) -> Batch[list[Any]]: ...
    @overload
    def __call__(
        self,
        text: Input | None = None,
        text_pair: Input | None = None,
        text_target: Input | None = None,
        text_pair_target: Input | None = None,
        *,
        return_tensors: Literal["np"],
        **options: Unpack[LabelOptions],
    ) -> Batch[Array]: ...
    @overload
    def __call__(
        self,
        text: Input | None = None,
        text_pair: Input | None = None,
        text_target: Input | None = None,
        text_pair_target: Input | None = None,
        *,
        return_tensors: Literal["pt"],
        **options: Unpack[LabelOptions],
    ) -> Batch[Tensor]: ...
    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        *,
        labels_from: Labeller | None = None,
        **options: Any,
    ) -> Batch:
        """Encode one input or a batch, as a transformers tokenizer does.

        text, text_pair: A sequence or a batch of them, and the second halves of pairs.
        text_target, text_pair_target: The same, for the ``labels`` of an encoder-decoder.
        add_special_tokens: Put the model's template around each row. It is on by default.
        padding: ``True`` pads to the longest row, and ``"max_length"`` to ``max_length``.
        pad_to_multiple_of: Round the padded width up to a multiple of this.
        padding_side: ``"left"`` or ``"right"``. By default, the model's.
        truncation: ``True`` cuts rows to ``max_length``. ``"only_first"`` and ``"only_second"``
            cut one half of a pair.
        max_length: The most tokens in a row, specials included. By default, the model's limit.
        truncation_side: The end that is cut, ``"right"`` or ``"left"``, or a ``"random"`` crop.
        seed: For a random crop: an int or a NumPy generator.
        return_overflowing_tokens: Give what truncation cuts off as further rows.
        stride: How many tokens those rows share.
        is_split_into_words: Each input is a list of words or tokens.
        return_tensors: ``"np"`` or ``"pt"``. By default, lists.
        device: Where torch tensors are made.
        return_attention_mask, return_token_type_ids: By default, whether the model takes them.
        return_special_tokens_mask: 1 for the template and the padding.
        return_offsets_mapping: Each token's start and end in the text as you gave it.
        return_length: Each row's length.
        labels_from: A function from the rows' own ids, and their half of a pair, to their labels.
        verbose: Warn of a row that is longer than the model's limit. It is on by default.
        """
        plan = self._options(options)
        if labels_from is not None:
            if text_target is not None or text_pair_target is not None:
                raise OptionError("The labels come from text_target or labels_from, not both.")
            return self._pipeline.batch(text, text_pair, plan, labeller=labels_from)
        if text_target is not None:
            labels = self._pipeline.batch(text_target, text_pair_target, plan)
            if text is None:
                return labels
            return Batch(self._pipeline.batch(text, text_pair, plan), labels=labels["input_ids"])
        if text_pair_target is not None:
            raise OptionError("text_pair_target needs text_target.")
        if plan.lists_suffice and text_pair is None and not self._parts.outputs:
            batch = self._as_lists(text, plan)
            if batch is not None:
                return self._pipeline.one_row(batch, plan) if plan.tensors else batch
        return self._pipeline.batch(text, text_pair, plan)

    def _as_lists(self, text: Any, plan: Options) -> Batch | None:
        if type(text) is str:
            return self._lists.one(text, plan)
        as_they_are = not (plan.padding or plan.tensors)
        if plan.offsets and as_they_are and type(text) is list and {*map(type, text)} == {str}:
            return self._lists.with_offsets(text, plan)
        return None

    @overload
    def encode(
        self,
        text: Input,
        text_pair: Input | None = None,
        *,
        return_tensors: None = None,
        **options: Unpack[ShapeOptions],
    ) -> list[int]: ...
    @overload
    def encode(
        self,
        text: Input,
        text_pair: Input | None = None,
        *,
        return_tensors: Literal["np"],
        **options: Unpack[ShapeOptions],
    ) -> Array: ...
    @overload
    def encode(
        self,
        text: Input,
        text_pair: Input | None = None,
        *,
        return_tensors: Literal["pt"],
        **options: Unpack[ShapeOptions],
    ) -> Tensor: ...
    def encode(self, text: Any, text_pair: Any = None, **options: Any) -> Any:
        """The ids of one input: a string, or a list of its tokens. Takes a call's options."""
        if type(text) is str and text_pair is None:
            table, head, tail, longest = self._shortest_way
            if table and not options and text.isascii() and len(text) <= longest:
                body = translate(text.encode(), table)
                if BAD not in body:
                    return [*head, *body, *tail]
            plan = self._options(options)
            if plan.lists_suffice and (ids := self._lists.ids(text, plan)) is not None:
                row = Batch(input_ids=ids)
                return self._pipeline.one_row(row, plan)["input_ids"] if plan.tensors else ids
        without_mask = self._options(options | {"return_attention_mask": False})
        return self._pipeline.ids(text, text_pair, without_mask)

    def encode_flat(
        self, text: Input, text_pair: Input | None = None, **options: Unpack[FlatOptions]
    ) -> Ragged:
        """A batch's ids, unpadded and in the narrowest type. Takes the truncation options."""
        if not options:
            return self._pipeline.flat(text, text_pair, self._defaults)
        return self._pipeline.flat(text, text_pair, self._flat_options("encode_flat", options))

    def _flat_options(self, method: str, keywords: Mapping[str, Any]) -> Options:
        if unknown := keywords.keys() - FlatOptions.__optional_keys__:
            raise OptionError(f"{method} does not take the option {unknown.pop()!r}.")
        return self._options(keywords)

    def prompt(
        self, text: Input, text_pair: Input | None = None, **options: Unpack[CallOptions]
    ) -> Batch:
        """A call whose rows a causal model can go on from: they have no closing tokens.

        Rows are padded, and if asked truncated, on the left.
        """
        is_batch = not isinstance(text, str)
        padded: dict[str, Any] = {
            "padding": is_batch and self.spec.padding_id is not None,
            **options,
        }
        return self._open_ended(text, text_pair, **padded)

    @cached_property
    def _open_ended(self) -> Tokenizer:
        return self.with_spec(open_ended(self.spec))

    def spans(self, texts: Input) -> tuple[Array, Array]:
        """The start and end offsets of ``encode_flat(texts, add_special_tokens=False).ids``."""
        return self._pipeline.spans(texts)

    def tokenize(
        self,
        text: Input,
        pair: Input | None = None,
        add_special_tokens: bool = False,
        **options: Unpack[TokenizeOptions],
    ) -> list[str]:
        """The tokens of one input."""
        options.setdefault("verbose", False)
        ids = Tokenizer.encode(self, text, pair, add_special_tokens=add_special_tokens, **options)
        if type(ids) is list and ids and type(ids[0]) is int:
            return [*map(self.spec.tokens.__getitem__, ids)]
        return list(self.convert_ids_to_tokens(ids))

    def preprocess(self, texts: Iterable[object]) -> list[str]:
        """A batch as the plugins' preprocessors leave it."""
        return self._pipeline.prepared(texts)

    def collate(
        self,
        rows: Rows,
        *,
        pieces: Sequence[ArrayLike] | None = None,
        labels_from: Labeller | None = None,
        **options: Unpack[CallOptions],
    ) -> Batch:
        """Finish a batch from rows of ids that have no special tokens yet, as a call would.

        ``pieces`` makes it of parts of the rows: three arrays, of each part's row, start and end.
        """
        return self._pipeline.collate(rows, pieces, self._options(options), labels_from)

    def collate_flat(
        self,
        rows: Rows,
        *,
        pieces: Sequence[ArrayLike] | None = None,
        **options: Unpack[FlatOptions],
    ) -> Ragged:
        """The ids that `collate` gives, unpadded. Takes the options of `encode_flat`."""
        plan = self._flat_options("collate_flat", options)
        return self._pipeline.collate_flat(rows, pieces, plan)

    def pad(
        self,
        encoded_inputs: Mapping[str, object] | Iterable[Mapping[str, object]],
        padding: Padding = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        **options: Unpack[PadOptions],
    ) -> Batch:
        """Pad rows that already have their special tokens: a list of dicts, or a dict of lists."""
        from ._batching.pad import pad

        width = {
            "padding": padding,
            "max_length": max_length,
            "pad_to_multiple_of": pad_to_multiple_of,
        }
        return pad(self._pipeline, self._options, encoded_inputs, **width, **options)

    @overload
    def decode(  # type: ignore[overload-overlap]  # an array's type does not tell its shape
        self, token_ids: Row, skip_special_tokens: bool = False, **options: Unpack[DecodeOptions]
    ) -> str: ...
    @overload
    def decode(
        self, token_ids: Rows, skip_special_tokens: bool = False, **options: Unpack[DecodeOptions]
    ) -> list[str]: ...
    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        """The text of a row of ids, or the texts of several rows."""
        if options:
            check_decoding(self.spec, **options)
        if type(token_ids) is list:
            text = self.encoder.decode_one(token_ids, skip_special_tokens)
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
        self, sequences: Rows, skip_special_tokens: bool = False, **options: Unpack[DecodeOptions]
    ) -> list[str]:
        """The text of each row. With ``skip_special_tokens``, every residue keeps its place."""
        if options:
            check_decoding(self.spec, **options)
        return self._pipeline.decode(sequences, skip_special_tokens)

    @cached_property
    def _pipeline(self) -> Pipeline:
        from ._batching.pipeline import Pipeline
        from ._encoding.engine import Engine

        spec, preprocessors, encoder, outputs, _, _ = self._parts
        return Pipeline(Engine(spec, preprocessors, encoder), outputs)

    @property
    def option_help(self) -> dict[str, str]:
        """A line on each option that `seqtok.get` takes for this model alone."""
        return self._parts.maker.option_help(self.spec)

    def with_spec(self, spec: Spec) -> Tokenizer:
        """A tokenizer for a changed `Spec`, from the plugins that it lists."""
        return self._parts.maker.build(spec)

    def for_file_of(self, kind: str | None) -> Tokenizer | None:
        """The tokenizer for a file of ``"protein"``, ``"dna"`` or either, if it is not this one."""
        spec = self._parts.maker.for_kind(self.spec, kind)
        return self.with_spec(spec) if spec else None

    @cached_property
    def reader(self) -> Reader | None:
        """The plugins' reader for files that only this model takes, if they have one."""
        return self._parts.maker.reader(self.spec)

    @property
    def backend_tokenizer(self) -> tokenizers.Tokenizer:
        """A new ``tokenizers.Tokenizer``, compiled from the same `Spec`."""
        return self.encoder.backend()

    def to_hf(self) -> SeqtokTokenizer:
        """A ``PreTrainedTokenizerFast`` with these ids, input rules and methods."""
        from .hf import wrap

        return wrap(self)

    def save_pretrained(
        self, save_directory: str | PathLike[str], *, auto_class: bool = False
    ) -> tuple[str, ...]:
        """Write a folder that `seqtok.convert` restores and plain ``AutoTokenizer`` loads."""
        from ._formats.saving import save

        return save(self._pipeline.engine, save_directory, auto_class)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(
            f"A tokenizer is immutable. Pass {name}= to seqtok.get or to the call."
        )

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A tokenizer is immutable.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._parts.maker, self.spec)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {len(self)} tokens, {self.spec.template!r}>"


def _rebuilt(maker: Maker, spec: Spec) -> Tokenizer:
    return maker.build(spec)


@cache
def with_mixins(base: type, mixins: tuple[type, ...]) -> type:
    """``base`` under plugins' mixins. The first comes first."""
    if not mixins:
        return base
    return type(
        base.__name__,
        (*mixins, base),
        {"__module__": base.__module__, "__doc__": vars(base)["__doc__"]},
    )
