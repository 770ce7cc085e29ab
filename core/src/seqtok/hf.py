"""The transformers bridge: a real fast tokenizer whose calls run on seqtok's engine."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizerFast

from ._encodings import LazyEncoding
from ._errors import OptionError
from ._lookup import convert
from ._pad import additive
from ._saving import check_exportable, hf_settings, record, saved_spec
from ._source import Source
from ._spec import Spec
from ._tokenizer import Tokenizer, with_methods

__all__ = ["SeqtokTokenizer", "wrap"]

_OUR_OPTIONS = {"seed", "device", "truncation_side"}


class _Current:
    """The engine for a tokenizer's present state. It is derived, so it pickles as empty."""

    found: tuple[Any, Tokenizer | None] = (None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Current, ()


class SeqtokTokenizer(PreTrainedTokenizerFast):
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
        if self._origin.spec.kind == "text" or self.split_special_tokens:
            return None
        backend = self._tokenizer
        state = (
            *(self.padding_side, self.truncation_side, self.model_max_length),
            *(*self._special_tokens_map.values(), *self.model_input_names),
            *(backend.get_vocab_size(), _state(backend.post_processor), self._steps()),
        )
        seen, engine = self._current.found
        if state != seen:
            spec = saved_spec(Source(self)) if state[-1] == self._own_steps else None
            type_ids = "token_type_ids" in self.model_input_names
            engine = self._origin.with_spec(spec.replace(type_ids=type_ids)) if spec else None
            self._current.found = state, engine
        return engine

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        **options: Any,
    ) -> Any:
        options |= options.pop("tokenizer_kwargs", None) or {}
        if engine := self._engine_for(options):
            return LazyEncoding.of(
                engine, (text, text_pair, text_target, text_pair_target), options
            )
        if isinstance(text, (list, tuple)) and not text and not options.get("is_split_into_words"):
            return BatchEncoding({name: [] for name in self.model_input_names})
        return super().__call__(text, text_pair, text_target, text_pair_target, **options)

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, **options: Any
    ) -> Any:
        options |= {} if add_special_tokens else {"add_special_tokens": False}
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

    def _encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:  # type: ignore[override]
        """The backend's path. The plugin's preparation and the model's mask form still apply."""
        if self._origin.spec.is_sequence and not options.get("is_split_into_words"):
            text, text_pair = self._prepared(text), self._prepared(text_pair)
        batch = super()._encode_plus(text, text_pair, **options)
        if self._origin.spec.additive_mask and hasattr(batch.get("attention_mask"), "shape"):
            batch["attention_mask"] = additive(batch["attention_mask"])
        return batch

    def _prepared(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._origin.preprocess([value])[0]
        return value and type(value)(map(self._prepared, value))

    def pad(self, encoded_inputs: Any, padding: Any = True, **options: Any) -> BatchEncoding:  # type: ignore[override]
        if engine := self._engine():
            return BatchEncoding(engine.pad(encoded_inputs, padding, **options))
        return super().pad(encoded_inputs, padding, **options)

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
        elif self._origin.spec.kind != "text":
            del config["seqtok"]  # it describes a pipeline that has been replaced
        path.write_text(json.dumps(config, indent=2) + "\n", "utf-8")
        saved = super()._save_pretrained(save_directory, file_names, *args, **kwargs)
        if engine:  # transformers would have added tokens match after case folding
            engine.backend_tokenizer.save(saved[-1])
        return saved

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any
    ) -> Any:
        engine = self._engine()
        if kwargs.pop("auto_class", False):
            return (engine or convert(self)).save_pretrained(save_directory, auto_class=True)
        if engine:
            check_exportable(engine)
        return super().save_pretrained(save_directory, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._origin.methods,), self.__dict__


def _state(step: Any) -> Any:
    try:
        return step if step is None else step.__getstate__()
    except Exception:  # a component written in Python has none
        return object()


def _blank(methods: type | None) -> Any:
    return object.__new__(with_methods(SeqtokTokenizer, methods))


def wrap(tok: Tokenizer) -> SeqtokTokenizer:
    """`Tokenizer.to_hf`."""
    backend = tok.backend_tokenizer
    self: SeqtokTokenizer = with_methods(SeqtokTokenizer, tok.methods)(
        tokenizer_object=backend, **hf_settings(tok.spec)
    )
    self._origin, self._current, self._own_steps = tok, _Current(), self._steps()
    self.truncation_side = tok.truncation_side
    return self
