"""The way through for a batch: inputs, preprocessor, encoder, then assembly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ._assemble import Assembly, template_for
from ._batch import Batch
from ._encoder import Encoder
from ._errors import InvalidInputError, OptionError, PluginError
from ._hooks import Preprocessor
from ._inputs import as_batch, as_text, as_texts, is_text
from ._options import Options
from ._ragged import Array, Ragged, lengths_of
from ._spec import Spec
from ._texts import Texts, pieces


class Pipeline:
    """Runs calls for one tokenizer. It holds no state between them."""

    def __init__(self, spec: Spec, preprocess: Preprocessor | None, encoder: Encoder) -> None:
        self._spec, self._preprocess, self._encoder = spec, preprocess, encoder
        self._dtype = np.dtype(spec.dtype)

    def batch(self, text: Any, pair: Any, options: Options) -> Batch:
        """What ``Tokenizer.__call__`` returns."""
        sides, single = self.inputs(text, pair, options)
        bodies = self._bodies(sides, single, options)
        spans = None
        if options.offsets:
            spans = [
                self._spans(side, ids.lengths, options.words, len(sides) == 2)
                for side, ids in zip(sides, bodies, strict=True)
            ]
        batch = Assembly(self._spec, bodies, options).batch(spans)
        if single and not options.tensors and not options.overflow:
            return Batch({k: v if k == "length" else v[0] for k, v in batch.items()})
        return batch

    def flat(self, text: Any, pair: Any, options: Options) -> Ragged:
        """What ``Tokenizer.encode_flat`` returns."""
        sides, single = self.inputs(text, pair, options)
        rows = Assembly(self._spec, self._bodies(sides, single, options), options).ids
        return rows if rows.tight and not rows.room else rows.copy()

    def inputs(self, text: Any, pair: Any, options: Options) -> tuple[list[Sequence[Any]], bool]:
        """The call's one or two batches, and whether it was given a single input."""
        first, single = self._side(text, options)
        sides = [first]
        if pair is not None:
            second, also_single = self._side(pair, options)
            if single != also_single or len(first) != len(second):
                raise InvalidInputError("text and text_pair must hold as many items as each other.")
            sides.append(second)
        elif type(first) is not Texts and first and type(first[0]) in (tuple, list):
            if not options.words and self._spec.kind != "names":
                sides = _unzip(first)
        template_for(self._spec, len(sides) == 2)
        return sides, single

    def _side(self, value: Any, options: Options) -> tuple[Sequence[Any], bool]:
        names = self._spec.kind == "names"
        if type(value) is not list and is_text(value):
            return [[as_text(value)] if names or options.words else as_text(value)], True
        items = as_batch(value)
        if not (names or options.words):
            return items, False
        if len(items) and is_text(items[0]):
            return [list(items)], True
        return [
            [w] if is_text(w) else w if type(w) is list else _words(w, i)
            for i, w in enumerate(items)
        ], False

    def _bodies(self, sides: list[Sequence[Any]], single: bool, options: Options) -> list[Ragged]:
        paired = len(sides) == 2
        room = self._spec.single.size if options.specials and not paired else 0
        bodies: list[Ragged] = []
        try:
            for side in sides:
                bodies.append(self._encode(self._joined(side, options.words), room, paired))
        except InvalidInputError as error:
            error.index = None if single else error.index
            error.problem = f"in text_pair, {error.problem}" if bodies else error.problem
            raise
        return bodies

    def _joined(self, batch: Sequence[Any], words: bool) -> Sequence[Any]:
        if words and self._spec.is_sequence:
            return [self._encoder.join(as_texts(item)) for item in batch]
        if self._spec.kind == "text":
            return list(map(as_texts, batch)) if words else as_texts(batch)
        return batch

    def _encode(self, batch: Sequence[Any], room: int, paired: bool) -> Ragged:
        if not len(batch):
            return Ragged(np.empty(0, self._dtype), [0])
        if not self._spec.is_sequence:
            return self._checked(self._encoder(self.prepare(batch, paired)), len(batch))
        try:
            return self._encode_texts(batch, room, paired)
        except TypeError:  # joining is the quickest way to learn that not every item is a str
            if all(isinstance(item, str) for item in batch):
                raise
        return self._encode_texts(as_texts(batch), room, paired)

    def _encode_texts(self, batch: Sequence[str], room: int, paired: bool) -> Ragged:
        size, packed = pieces(batch, room)
        if type(packed) is Texts:
            return self._encode_piece(packed, 0, paired)
        parts: Iterator[Ragged] = (self._encode_piece(p, first, paired) for first, p in packed)  # type: ignore
        return Ragged.concatenate(
            parts, size // (1 if self._spec.overlapping else self._spec.k), room
        )

    def _encode_piece(self, texts: Texts, first: int, paired: bool) -> Ragged:
        prepared = texts
        try:
            if self._preprocess or paired:
                prepared = Texts.of(self.prepare(texts, paired), texts.room)
            return self._checked(self._encoder(prepared), len(texts))
        except InvalidInputError as error:
            if error.index is not None:
                if prepared is not texts:
                    self.relocate(error, texts[error.index], prepared[error.index])
                error.index += first
            raise

    def prepare(self, batch: Sequence[Any], paired: bool = False) -> Sequence[Any]:
        """Preprocess a batch. Each half of a pair starts with a marker, if the model has them."""
        if self._preprocess:
            count, batch = len(batch), self._preprocess(batch)
            if len(batch) != count:
                raise PluginError(f"The preprocessor of {self._spec.name} changed a batch's size.")
        if paired and (markers := tuple(self._spec.markers)):
            return [t if not t or t.lstrip().startswith(markers) else markers[0] + t for t in batch]
        return batch

    def _checked(self, rows: Ragged, count: int) -> Ragged:
        if not isinstance(rows, Ragged) or len(rows) != count:
            raise PluginError(
                f"The encoder of {self._spec.name} must give a Ragged, a row an item."
            )
        if rows.data.dtype == self._dtype and rows.data.flags.writeable:
            return rows
        if len(rows.ids) and not 0 <= rows.ids.min() <= rows.ids.max() < len(self._spec.tokens):
            raise PluginError(
                f"The encoder of {self._spec.name} gave an id outside its vocabulary."
            )
        return Ragged.from_lengths(rows.ids.astype(self._dtype), rows.lengths)

    def _shift(self, text: str, prepared: str) -> int | None:
        """How far preparation moved the characters, or ``None`` if there is no telling."""
        shift = len(prepared) - len(text)
        return (
            shift if not shift or (shift > 0 and prepared[:shift] in self._spec.markers) else None
        )

    def relocate(self, error: InvalidInputError, text: str, prepared: str) -> None:
        """Make an error about prepared text point into the caller's text."""
        if error.position is None:
            return
        shift = self._shift(text, prepared)
        if shift is None:
            error.problem = f"after preprocessing, {error.problem}"
        else:
            error.position -= shift

    def _spans(
        self, side: Sequence[Any], counts: Array, words: bool, paired: bool
    ) -> tuple[Ragged, Ragged]:
        batch = self._joined(side, words)
        if not self._spec.is_sequence:
            starts, ends = (
                self._encoder.spans(self.prepare(batch)) if len(batch) else (counts, counts)
            )
            return Ragged.from_lengths(starts, counts), Ragged.from_lengths(ends, counts)
        texts = as_texts(batch)
        prepared = Texts.of(self.prepare(Texts.of(texts), paired))
        starts, ends = self._encoder.spans(prepared) if texts else (counts, counts)
        shifts = list(map(self._shift, texts, prepared))
        if None in shifts:
            raise OptionError(f"{self._spec.name} gives no offsets: its preprocessor moves text.")
        if any(shifts):
            moved = np.repeat(np.array(shifts, np.int64), counts)
            starts, ends = np.maximum(starts - moved, 0), np.maximum(ends - moved, 0)
        if words and texts:
            origins = _word_origins(side, texts, Ragged.from_lengths(starts, counts))
            starts, ends = starts - origins, ends - origins
        return Ragged.from_lengths(starts, counts), Ragged.from_lengths(ends, counts)


def _words(item: Any, index: int) -> list[Any]:
    try:
        return list(as_batch(item))
    except InvalidInputError as error:
        error.index = index
        raise


def _unzip(pairs: Sequence[Any]) -> list[Sequence[Any]]:
    for index, pair in enumerate(pairs):
        if type(pair) not in (tuple, list) or len(pair) != 2:
            problem = "this is not a pair. For lists of tokens, pass is_split_into_words=True."
            raise InvalidInputError(problem, index=index)
    return list(zip(*pairs, strict=True))


def _word_origins(batch: Sequence[Any], texts: list[str], starts: Ragged) -> Array:
    """Where each token's word starts in the joined text: transformers counts offsets from there."""
    origins = []
    for words, text, row in zip(batch, texts, starts, strict=True):
        edges = np.array([0, *accumulate(lengths_of(words).tolist())])
        if edges[-1] != len(text):
            raise OptionError("These tokens are spelled differently in text, so have no offsets.")
        origins.append(edges[edges.searchsorted(row, "right") - 1])
    return np.concatenate(origins)
