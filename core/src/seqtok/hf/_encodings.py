"""A ``BatchEncoding`` whose ``tokens()``, ``word_ids()`` and the like are worked out on demand."""

from __future__ import annotations

import json
from collections.abc import Sequence
from secrets import randbits
from typing import Any

import numpy as np
from tokenizers import Encoding
from transformers import BatchEncoding

from .._batching.inputs import snapshot
from .._batching.options import Options
from .._tokenizer import Tokenizer

_AS_LISTS: dict[str, Any] = {"return_tensors": None, "device": None, "verbose": False}


class LazyEncoding(BatchEncoding):
    """Keeps the call that made it, and makes it again with offsets if encodings are wanted."""

    _call: tuple[Tokenizer, list[Any], dict[str, Any]] | None = None
    _made: Sequence[Encoding] | None = None
    _rows: list[list[int]] | None = None

    @classmethod
    def of(cls, tok: Tokenizer, texts: tuple[Any, ...], options: dict[str, Any]) -> LazyEncoding:
        if options.get("truncation_side", tok.truncation_side) == "random":
            seed = options.get("seed")  # fixed now, so that the second call crops alike
            if isinstance(seed, np.random.Generator):
                seed = int(seed.integers(1 << 63))
            options["seed"] = randbits(63) if seed is None else seed
        kept = list(map(snapshot, texts))
        self = cls(tok(*kept, **options))
        inputs = kept[2:] if kept[0] is None else kept[:2]
        options.pop("labels_from", None)  # which the encodings do not need
        self._call, self._n_sequences = (tok, inputs, options), 1 + (inputs[1] is not None)
        return self

    @property
    def _encodings(self) -> Sequence[Encoding] | None:
        if self._made is None and self._call is not None:
            self._made = _encodings(*self._call)
        return self._made

    @_encodings.setter
    def _encodings(self, value: Sequence[Encoding] | None) -> None:
        self._made = value

    def tokens(self, batch_index: int = 0) -> list[str]:
        """They need no offsets, which not every tokenizer can give."""
        if self._made is not None or self._call is None:
            return super().tokens(batch_index)
        tok, inputs, options = self._call
        if self._rows is None:
            ids = tok(*inputs, **options | _AS_LISTS)["input_ids"]
            self._rows = ids if ids and isinstance(ids[0], list) else [ids]
        return list(tok.convert_ids_to_tokens(self._rows[batch_index]))

    @property
    def is_fast(self) -> bool:
        return self._call is not None or self._made is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.data, self._call, self._n_sequences)


def _restore(data: Any, call: Any, n_sequences: Any) -> LazyEncoding:
    self = LazyEncoding(data)
    self._call, self._n_sequences = call, n_sequences
    return self


def _encodings(tok: Tokenizer, inputs: list[Any], options: dict[str, Any]) -> list[Encoding]:
    fields = ("attention_mask", "token_type_ids", "special_tokens_mask", "offsets_mapping")
    options = options | {f"return_{field}": True for field in fields}
    checked = Options(tok.spec, **options | _AS_LISTS)
    batch = tok._pipeline.located(inputs[0], inputs[1], checked)
    rows = (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
    return [_encoding(tok, row) for row in rows]


def _encoding(tok: Tokenizer, row: dict[str, Any]) -> Encoding:
    sides = np.array([side for side, _ in row["words"]], int)
    places = {side: np.flatnonzero(sides == side + 1).tolist() for side in (0, 1)}
    state = {
        "ids": row["input_ids"],
        "tokens": tok.convert_ids_to_tokens(row["input_ids"]),
        "type_ids": row["token_type_ids"],
        "words": [word if side else None for side, word in row["words"]],
        "offsets": row["offset_mapping"],
        "special_tokens_mask": row["special_tokens_mask"],
        "attention_mask": row["attention_mask"],
        "overflowing": [],
        "sequence_ranges": {s: {"start": p[0], "end": p[-1] + 1} for s, p in places.items() if p},
    }
    encoding = Encoding()  # it has no constructor that takes values
    encoding.__setstate__(json.dumps(state).encode())
    return encoding
