"""The way through for a batch: inputs, preprocessor, encoder, then assembly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ._assemble import Assembly, template_for
from ._batch import Batch
from ._encoder import Encoder
from ._errors import InvalidInputError, OptionError, PluginError
from ._hooks import Preprocessor
from ._ids import as_rows
from ._inputs import are_pieces, as_one_text, as_sides, as_texts
from ._offsets import Places, paired_up, relocate, unprepare, within_words, words_of
from ._options import Options
from ._ragged import Array, Ragged
from ._spec import Spec
from ._table import Table
from ._texts import Texts, pieces

_T = TypeVar("_T")


class Pipeline:
    """Runs calls for one tokenizer. It holds no state between them."""

    def __init__(self, spec: Spec, preprocess: Preprocessor | None, encoder: Encoder) -> None:
        self._spec, self._preprocess, self._encoder = spec, preprocess, encoder
        self._dtype = np.dtype(spec.dtype)
        self._filler = encoder.alphabet.filler if isinstance(encoder, Table) else "\n"

    def batch(self, text: Any, pair: Any, options: Options) -> Batch:
        """What ``Tokenizer.__call__`` returns."""
        sides, single = as_sides(text, pair, self._spec, options.words)
        batch = self._batch(sides, single, options, with_words=False)
        if single and not options.tensors and not options.overflow:
            return Batch({k: v if k == "length" else v[0] for k, v in batch.items()})
        return batch

    def ids(self, text: Any, pair: Any, options: Options) -> Any:
        """What ``Tokenizer.encode`` returns."""
        spec, options.mask = self._spec, False
        if options.words or spec.kind == "names":
            if pair is not None or not isinstance(text, (list, tuple)) or text:
                return self.batch(text, pair, options)["input_ids"]
            batch = self.batch([[]], None, options)  # one empty input, not no inputs
        elif pair is None and are_pieces(text, spec):
            batch = self.collate([[spec.vocab[piece] for piece in text]], options)
        else:
            text, pair = (as_one_text(side, spec, self._encoder.join) for side in (text, pair))
            return self.batch(text, pair, options)["input_ids"]
        return batch["input_ids"] if options.tensors else batch["input_ids"][0]

    def collate(self, rows: Any, options: Options) -> Batch:
        """What ``Tokenizer.collate`` returns."""
        if options.offsets or options.words:
            raise OptionError("Ids and tokens have no offsets or words.")
        return Assembly(self._spec, [as_rows(rows, self._spec)], options).batch()

    def located(self, text: Any, pair: Any, options: Options) -> Batch:
        """Always a batch, whose ``words`` give each token's side (from 1) and word."""
        return self._batch(*as_sides(text, pair, self._spec, options.words), options, True)

    def flat(self, text: Any, pair: Any, options: Options) -> Ragged:
        """What ``Tokenizer.encode_flat`` returns."""
        sides, single = as_sides(text, pair, self._spec, options.words)
        rows = Assembly(self._spec, self._bodies(sides, single, options), options).ids
        return rows if rows.tight and not rows.room else rows.copy()

    def spans(self, texts: Any) -> tuple[Array, Array]:
        """What ``Tokenizer.spans`` returns."""
        sides, _ = as_sides(texts, None, self._spec, False)
        places = self._located(sides[0], False, False)[1]
        return places.starts, places.ends

    def _batch(self, sides: list[Any], single: bool, options: Options, with_words: bool) -> Batch:
        if not options.offsets:
            return Assembly(self._spec, self._bodies(sides, single, options), options).batch()
        located = self._each(
            sides, single, lambda side: self._located(side, options.words, len(sides) == 2)
        )
        pairs = {"offset_mapping": [paired_up(p.starts, p.ends, ids) for ids, p in located]}
        if with_words:
            pairs["words"] = [
                paired_up(np.full(len(p.starts), side), words_of(self._spec, p, ids), ids)
                for side, (ids, p) in enumerate(located, 1)
            ]
        return Assembly(self._spec, [ids for ids, _ in located], options).batch(pairs)

    def _bodies(self, sides: list[Any], single: bool, options: Options) -> list[Ragged]:
        paired = len(sides) == 2
        room = self._spec.single.size if options.specials and not paired else 0
        return self._each(
            sides,
            single,
            lambda side: self._encode(self._joined(side, options.words), room, paired),
        )

    def _each(self, sides: list[Any], single: bool, work: Callable[[Any], _T]) -> list[_T]:
        """Work on a batch or both halves of its pairs, saying which half an error is in."""
        template_for(self._spec, len(sides) == 2)
        results: list[_T] = []
        try:
            for side in sides:
                results.append(work(side))
        except InvalidInputError as error:
            error.index = None if single else error.index
            error.problem = f"in text_pair, {error.problem}" if results else error.problem
            raise
        return results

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
            return self._checked(self._encoder(self.prepare(batch)), len(batch))
        try:
            return self._encode_texts(batch, room, paired)
        except TypeError:  # joining is the quickest way to learn that not every item is a str
            if all(isinstance(item, str) for item in batch):
                raise
        return self._encode_texts(as_texts(batch), room, paired)

    def _encode_texts(self, batch: Sequence[str], room: int, paired: bool) -> Ragged:
        packed = pieces(batch, room, self._filler)
        if not isinstance(packed, tuple):
            return self._encode_piece(packed, 0, paired)
        size, numbered = packed
        parts = (self._encode_piece(piece, first, paired) for first, piece in numbered)
        return Ragged.concatenate(parts, size, room)

    def _encode_piece(self, texts: Texts, first: int, paired: bool) -> Ragged:
        prepared = texts
        try:
            if self._preprocess or paired:
                prepared = Texts.of(self.prepare(texts, paired), texts.room)
            return self._checked(self._encoder(prepared), len(texts.lengths))
        except InvalidInputError as error:
            if error.index is not None:
                if prepared is not texts:
                    relocate(self._spec, error, texts[error.index], prepared[error.index])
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
        if not isinstance(rows, Ragged) or len(rows.lengths) != count:
            raise PluginError(f"The encoder of {self._spec.name} must give a Ragged row an item.")
        if rows.data.dtype == self._dtype and rows.data.flags.writeable:
            return rows
        if len(rows.ids) and not 0 <= rows.ids.min() <= rows.ids.max() < len(self._spec.tokens):
            raise PluginError(f"The encoder of {self._spec.name} gave an id that it does not have.")
        return Ragged.from_lengths(rows.ids.astype(self._dtype), rows.lengths)

    def _located(self, side: Sequence[Any], words: bool, paired: bool) -> tuple[Ragged, Places]:
        batch = self._joined(side, words)
        if len(batch) and not self._spec.is_sequence:
            ids, starts, ends = self._encoder.with_spans(self.prepare(batch))
            return self._checked(ids, len(batch)), Places(starts, ends)
        ids = self._encode(batch, 0, paired)
        if not len(batch):
            return ids, Places(ids.lengths, ids.lengths)
        texts = as_texts(batch)
        prepared = Texts.of(self.prepare(texts, paired), 1)
        places = Places(*self._encoder.spans(prepared))
        if self._preprocess or paired:
            places = unprepare(self._spec, places, ids.lengths, texts, prepared)
        return ids, within_words(places, ids.lengths, side, texts) if words else places
