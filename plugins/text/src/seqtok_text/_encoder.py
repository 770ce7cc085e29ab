"""The encoder: the pipeline itself, run without its template, which the core adds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from struct import pack
from typing import Any

import seqtok


class PipelineEncoder(seqtok.Encoder):
    is_backend = True

    def __init__(self, spec: seqtok.Spec) -> None:
        super().__init__(spec)
        from seqtok.compat import encode_batch, encode_batch_fast

        self._backend = self.backend()
        self._encode = encode_batch(self._backend)
        self._encode_fast = encode_batch_fast(self._backend)

    def _run(self, encode: Callable[..., Any], batch: Sequence[Any]) -> Any:
        words = not isinstance(batch[0], str)
        try:
            return encode(batch, is_pretokenized=words, add_special_tokens=False)
        except Exception as error:  # tokenizers raises nothing narrower, and names no item
            if len(batch) == 1:
                raise seqtok.InvalidInputError(f"the pipeline refuses it: {error}") from error
            for index, item in enumerate(batch):
                try:
                    self._run(encode, [item])
                except seqtok.InvalidInputError as found:
                    found.index = index
                    raise
            raise

    def __call__(self, batch: Sequence[Any]) -> seqtok.Ragged:
        rows = [row.ids for row in self._run(self._encode_fast, batch)]
        return seqtok.Ragged.from_rows(rows, self.spec.dtype)

    def one(self, text: str) -> list[int]:
        return self._run(self._encode_fast, [text])[0].ids  # type: ignore[no-any-return]

    def with_spans(self, batch: Sequence[Any]) -> tuple[seqtok.Ragged, Any, Any]:
        import numpy as np

        rows = self._run(self._encode, batch)
        ids = seqtok.Ragged.from_rows([row.ids for row in rows], self.spec.dtype)
        edges = chain.from_iterable(chain.from_iterable([row.offsets for row in rows]))
        spans = np.frombuffer(pack(f"{2 * len(ids.ids)}q", *edges), np.int64)
        return ids, spans[::2], spans[1::2]

    def lists_with_spans(self, texts: list[str]) -> list[Any]:
        return [(row.ids, row.offsets) for row in self._run(self._encode, texts)]

    def decode_one(self, ids: list[Any], skip_special_tokens: bool) -> str | None:
        are_ids = {*map(type, ids)} == {int} and min(ids) >= 0 and max(ids) < len(self.spec.tokens)
        return self._backend.decode(ids, skip_special_tokens) if are_ids else None

    def decode(self, rows: seqtok.Ragged, skip_special_tokens: bool) -> list[str]:
        return self._backend.decode_batch(rows.tolist(), skip_special_tokens)

    def extra_files(self) -> dict[str, str]:
        if type(self._backend.model).__name__ != "WordPiece":
            return {}
        return {"vocab.txt": "".join(f"{token}\n" for token in self.spec.tokens)}
