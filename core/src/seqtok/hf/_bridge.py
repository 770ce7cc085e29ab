"""A real fast tokenizer whose calls run on seqtok's engine."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizerFast

from .._arrays.texts import Texts
from .._batching.batch import Batch
from .._batching.inputs import snapshot
from .._batching.masks import form_of
from .._batching.options import Options
from .._errors import OptionError
from .._formats.saving import check_exportable, hf_settings, record, remove_stale, saved_spec
from .._formats.source import Source
from .._plugins.lookup import convert
from .._spec import Spec
from .._tokenizer import Tokenizer, with_mixins
from ..compat import pipeline_text
from ..compat._transformers import Encode, FastTokenizer, by_name, make_portable
from ._encodings import LazyEncoding

_OUR_OPTIONS = {"seed", "device", "truncation_side", "labels_from"}


class _Current:
    """The engine for a tokenizer's present state. It is derived, so it pickles as empty."""

    found: tuple[Any, Tokenizer | None] = (None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Current, ()


class SeqtokTokenizer(FastTokenizer):
    """What `Tokenizer.to_hf` returns. It follows whatever is changed through transformers."""

    # No __init__: with one, transformers rebuilds the backend on load and drops its normalizer.
    _tokenizer: Any
    _origin: Tokenizer
    _own_steps: list[Any]
    _current: _Current

    @classmethod
    def from_pretrained(cls, name_or_path: Any, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load as transformers does, then restore the seqtok tokenizer."""
        plain = PreTrainedTokenizerFast.from_pretrained(name_or_path, *args, **kwargs)
        return wrap(convert(plain))

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing: saving would copy this module into the folder. See ``auto_class=``."""

    @property
    def spec(self) -> Spec:
        """The `Spec`, with any tokens added since."""
        return (self._engine() or self._origin).spec

    def _steps(self) -> list[Any]:
        backend = self._tokenizer
        return [type(backend.model), *map(_state, (backend.normalizer, backend.pre_tokenizer))]

    def _engine(self) -> Tokenizer | None:
        """Our tokenizer as things stand, or ``None`` where only the backend knows the ids."""
        if self._origin.encoder.is_backend or self.split_special_tokens:
            return None
        backend = self._tokenizer
        state = (
            *(self.padding_side, self.truncation_side, self.model_max_length),
            *(self._special_state(), *self.model_input_names),
            *(backend.get_vocab_size(), _state(backend.post_processor), self._steps()),
        )
        seen, engine = self._current.found
        if state != seen:
            spec = saved_spec(Source(self)) if state[-1] == self._own_steps else None
            names = self.model_input_names
            taken = {
                "type_ids": "token_type_ids" in names,
                "attention_mask": "attention_mask" in names,
            }
            engine = self._origin.with_spec(spec.replace(**taken)) if spec else None
            self._current.found = state, engine
        return engine

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        *args: Any,
        **options: Any,
    ) -> Any:
        options |= by_name(PreTrainedTokenizerFast.__call__, 4, args)
        options |= options.pop("tokenizer_kwargs", None) or {}
        if engine := self._engine_for(options):
            return LazyEncoding.of(
                engine, (text, text_pair, text_target, text_pair_target), options
            )
        if isinstance(text, (list, tuple)) and not text and not options.get("is_split_into_words"):
            return BatchEncoding({name: [] for name in self.model_input_names})
        given = map(snapshot, (text, text_pair, text_target, text_pair_target))
        texts = (list(side) if isinstance(side, Texts) else side for side in given)
        return self._with_outputs(super().__call__(*texts, **options), options)

    def encode(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        options |= by_name(PreTrainedTokenizerFast.encode, 2, args)
        if engine := self._engine_for(options):
            return Tokenizer.encode(engine, text, text_pair, **options)
        return super().encode(text, text_pair, **options)

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        if engine := self._engine_for(options):
            return engine.tokenize(text, pair, add_special_tokens, **options)
        return super().tokenize(text, pair, add_special_tokens, **options)

    def _engine_for(self, options: dict[str, Any]) -> Tokenizer | None:
        engine = None if options.get("split_special_tokens") else self._engine()
        if engine is not None:
            options.pop("split_special_tokens", None)
        elif self.truncation_side == "random" and (
            options.get("truncation") or options.get("max_length")
        ):
            raise OptionError("A random crop needs seqtok's engine, not the tokenizers backend.")
        elif ours := _OUR_OPTIONS & options.keys():
            raise OptionError(f"{ours.pop()}= needs seqtok's engine, not the tokenizers backend.")
        return engine

    def _on_backend(
        self, encode: Encode, texts: Sequence[Any], options: dict[str, Any]
    ) -> BatchEncoding:
        """The backend's path. The plugins' preprocessors and the model's mask form still apply."""
        spec, offsets = self._origin.spec, bool(options.get("return_offsets_mapping"))
        cut_already = options.get("is_split_into_words") and spec.is_sequence
        if self._origin._parts.preprocessors and spec.kind != "names" and not cut_already:
            texts = [self._prepared(side, offsets) for side in texts]
        batch = encode(*texts, **options)
        if "attention_mask" in batch:
            batch["attention_mask"] = form_of(spec).convert(batch["attention_mask"])
        return batch

    def _prepared(self, value: Any, offsets: bool) -> Any:
        if not isinstance(value, str):
            return value and type(value)(self._prepared(item, offsets) for item in value)
        (prepared,) = self._origin.preprocess([value])
        if offsets and len(prepared) != len(value):
            raise OptionError(
                f"{self.spec.name} gives no offsets: its preprocessor moves the text."
            )
        return prepared

    def _with_outputs(self, batch: BatchEncoding, options: dict[str, Any]) -> BatchEncoding:
        """Run the plugins' outputs on a batch that transformers made."""
        if self._origin._parts.outputs:
            ids = batch["input_ids"]
            single = isinstance(ids, list) and not (ids and isinstance(ids[0], list))
            rows = Batch({key: [value] if single else value for key, value in batch.items()})
            plan = Options(self._origin.spec, return_tensors=options.get("return_tensors"))
            rows = self._origin._pipeline.finish(rows, plan)
            batch.data = {key: value[0] if single else value for key, value in rows.items()}
        return batch

    def pad(self, encoded_inputs: Any, *args: Any, **options: Any) -> BatchEncoding:
        options |= by_name(PreTrainedTokenizerFast.pad, 1, args)
        engine = self._engine() or (convert(self) if self._origin._parts.outputs else None)
        if engine:
            return BatchEncoding(engine.pad(encoded_inputs, **options))
        return super().pad(encoded_inputs, **options)

    def decode(self, token_ids: Any, skip_special_tokens: bool = False, **options: Any) -> Any:
        if engine := self._engine():
            return engine.decode(token_ids, skip_special_tokens)
        return super().decode(token_ids, skip_special_tokens, **options)

    def batch_decode(
        self, sequences: Any, skip_special_tokens: bool = False, *args: Any, **options: Any
    ) -> Any:
        if engine := self._engine():
            is_one_row = len(sequences) and not np.ndim(sequences[0])
            return engine.batch_decode(
                [sequences] if is_one_row else sequences, skip_special_tokens
            )
        return super().batch_decode(sequences, skip_special_tokens, *args, **options)

    def get_special_tokens_mask(self, *args: Any, **kwargs: Any) -> list[int]:
        if engine := self._engine():
            return engine.get_special_tokens_mask(*args, **kwargs)
        return super().get_special_tokens_mask(*args, **kwargs)

    def encode_flat(self, *args: Any, **options: Any) -> Any:
        """As `Tokenizer.encode_flat`."""
        return Tokenizer.encode_flat(self._engine() or convert(self), *args, **options)

    def collate(self, rows: Any, **options: Any) -> BatchEncoding:
        """As `Tokenizer.collate`."""
        return BatchEncoding((self._engine() or convert(self)).collate(rows, **options))

    def collate_flat(self, rows: Any, **options: Any) -> Any:
        """As `Tokenizer.collate_flat`."""
        return (self._engine() or convert(self)).collate_flat(rows, **options)

    def prompt(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:
        """As `Tokenizer.prompt`."""
        return BatchEncoding((self._engine() or convert(self)).prompt(text, text_pair, **options))

    @property
    def stop_token_id(self) -> int | None:
        """As `Tokenizer.stop_token_id`."""
        return (self._engine() or convert(self)).stop_token_id

    def residue_mask(self, input_ids: Any) -> Any:
        """As `Tokenizer.residue_mask`."""
        return (self._engine() or self._origin).residue_mask(input_ids)

    def _save_pretrained(
        self, save_directory: Any, file_names: Any, *args: Any, **kwargs: Any
    ) -> Any:
        # The backend would otherwise be saved with the last call's settings.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        path = Path(next(name for name in file_names if name.endswith("tokenizer_config.json")))
        config = json.loads(path.read_text("utf-8"))
        config["tokenizer_class"] = "PreTrainedTokenizerFast"
        config["model_input_names"] = self.model_input_names
        config["padding_side"] = self.padding_side
        config["truncation_side"] = "left" if self.truncation_side == "left" else "right"
        if engine := self._engine():
            config["seqtok"] = record(engine.spec)
            config.pop("added_tokens_decoder", None)  # it would override the file written below
        elif not self._origin.encoder.is_backend:
            del config["seqtok"]  # it describes a pipeline that has been replaced
        make_portable(config)
        path.write_text(json.dumps(config, indent=2) + "\n", "utf-8")
        saved = super()._save_pretrained(save_directory, file_names, *args, **kwargs)
        # In transformers' own backend, added tokens match after case folding.
        backend = engine.backend_tokenizer if engine else self._tokenizer
        Path(saved[-1]).write_text(pipeline_text(backend), "utf-8")
        if path.name == "tokenizer_config.json":  # and not one of several, told apart by a prefix
            remove_stale(save_directory, saved)
        return saved

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any
    ) -> Any:
        engine = self._engine()
        if kwargs.pop("auto_class", False):
            return (engine or convert(self)).save_pretrained(save_directory, auto_class=True)
        if engine:
            check_exportable(engine._pipeline.engine)
        return super().save_pretrained(save_directory, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._origin._parts.mixins,), self.__dict__


def _state(step: Any) -> Any:
    try:
        return step if step is None else step.__getstate__()
    except Exception:  # a component written in Python has none
        return object()


def _blank(mixins: tuple[type, ...]) -> Any:
    return object.__new__(with_mixins(SeqtokTokenizer, mixins))


def wrap(tok: Tokenizer) -> SeqtokTokenizer:
    """`Tokenizer.to_hf`."""
    backend = tok.backend_tokenizer
    self: SeqtokTokenizer = with_mixins(SeqtokTokenizer, tok._parts.mixins)(
        tokenizer_object=backend, **hf_settings(tok.spec, backend)
    )
    self._origin, self._current, self._own_steps = tok, _Current(), self._steps()
    self.truncation_side = tok.truncation_side
    return self
