"""An early exit for results that are lists and need no cutting or padding. It loads no NumPy.

Every method gives ``None`` for whatever it does not cover, errors included. The pipeline then
does the whole job, and places an error in the caller's own text.
"""

from __future__ import annotations

from collections.abc import Sequence

from stringzilla import translate

from .._encoding.alphabet import BAD
from .._encoding.encoder import Encoder, Preprocessor
from .._encoding.table import Table
from .._errors import InvalidInputError, warn_length
from .._spec import Spec
from .batch import Batch
from .options import Options

_NOWHERE = (0, 0)


class Lists:
    def __init__(self, spec: Spec, preprocessors: Sequence[Preprocessor], encoder: Encoder) -> None:
        self._spec, self._preprocessors, self._encoder = spec, preprocessors, encoder
        self._is_trusted = type(encoder) is Table or encoder.is_backend
        self.table: bytes | None = None
        """If the table is all there is: one that gives ids, or `BAD` for a closer look."""
        if type(encoder) is Table and spec.is_sequence and not preprocessors:
            self.table = encoder.alphabet.quick_table

    def ids(self, text: str, options: Options) -> list[int] | None:
        """The finished ids of one string."""
        body = translate(text.encode(), self.table) if self.table and text.isascii() else None
        if body is None or BAD in body:
            body = self._body(text)
            if body is None:
                return None
        head, tail, _ = options.frame
        ids = [*head, *body, *tail]
        if len(ids) > options.fits:
            if options.keeps_start:
                return [*ids[: options.fits - len(tail)], *tail]
            if options.truncation or options.must_fit:
                return None
            warn_length(self._spec.name, options.fits, len(ids))
        return ids

    def _prepared(self, text: str) -> str:
        for preprocess in self._preprocessors:
            text = preprocess([text])[0]
        return text

    def _body(self, text: str) -> Sequence[int] | None:
        try:
            body = self._encoder.one(self._prepared(text))
        except InvalidInputError:
            return None
        return body if body is None or self._is_trusted or self._are_ids(body) else None

    def _are_ids(self, body: Sequence[int]) -> bool:
        """Whether an override's result can be right."""
        if type(body) is bytes:
            return len(self._spec.tokens) > 255 or max(body, default=0) < len(self._spec.tokens)
        in_range = not len(body) or 0 <= min(body) <= max(body) < len(self._spec.tokens)
        return type(body) is list and type(sum(body)) is int and in_range

    def one(self, text: str, options: Options) -> Batch | None:
        """The result of a call on one string."""
        if options.offsets:
            batch = self.with_offsets([text], options)
            return batch and Batch({key: rows[0] for key, rows in batch.items()})
        ids = self.ids(text, options)
        return None if ids is None else self._fields(ids, options)

    def with_offsets(self, texts: list[str], options: Options) -> Batch | None:
        """The result of a call that asks for offsets, if the encoder has them as lists."""
        if self._preprocessors and len(texts) > 1:
            return None
        head, tail, _ = options.frame
        try:
            if self._preprocessors:
                prepared = self._prepared(texts[0])
                added = prepared[: max(len(prepared) - len(texts[0]), 0)]
                if len(prepared) < len(texts[0]) or (added and added not in self._spec.structural):
                    return None
                texts = [prepared[len(added) :]]
                head += (self._spec.vocab[added],) if added else ()
            rows = self._encoder.lists_with_spans(texts)
        except InvalidInputError:
            return None
        if rows is None or max(len(ids) for ids, _ in rows) + len(head + tail) > options.fits:
            return None
        results = [self._fields([*head, *ids, *tail], options) for ids, _ in rows]
        batch = Batch({key: [result[key] for result in results] for key in results[0]})
        before, after = [_NOWHERE] * len(head), [_NOWHERE] * len(tail)
        batch["offset_mapping"] = [[*before, *spans, *after] for _, spans in rows]
        return batch

    def _fields(self, ids: list[int], options: Options) -> Batch:
        batch = Batch(input_ids=ids)
        if options.mask:
            batch["attention_mask"] = [1] * len(ids)
        if options.type_ids:
            batch["token_type_ids"] = [0] * len(ids)
        return batch
