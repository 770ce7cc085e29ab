"""`Engine`: runs preprocessors and an encoder over a batch, and checks what they give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import length_hint
from typing import Any

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array
from .._arrays.texts import Rewritten, Texts
from .._errors import InvalidInputError, OptionError, PluginError
from .._spec import Spec
from .._template import NO_FRAME, Frame
from .encoder import Encoder, Preprocessor
from .strings import as_texts
from .table import Table

# Large batches go through in pieces that stay in cache, and that are small beside the result.
_PIECE_BYTES = 1 << 19
_USUAL_LENGTH = 500
_WIDEST_STRIDE = 97
_SAMPLE = 32  # of a list's strings, to judge their size by


class Engine:
    """It holds no state between calls."""

    def __init__(self, spec: Spec, preprocessors: Sequence[Preprocessor], encoder: Encoder) -> None:
        self.spec, self.encoder, self._preprocessors = spec, encoder, preprocessors
        self._dtype = np.dtype(spec.dtype)
        self._table = encoder.batches if type(encoder) is Table and spec.is_sequence else None
        self._bare_table = None if preprocessors else self._table

    def encode(self, batch: Sequence[Any], frame: Frame = NO_FRAME) -> Ragged:
        """A row of ids for each item, inside ``frame``."""
        count = len(batch)
        if not count:
            return Ragged(np.empty(0, self._dtype), [0])
        if not self.spec.is_sequence:
            return _framed(self._checked(self.encoder(self.prepare(batch)), count), frame)
        if type(batch) is list and count * (length_hint(batch[0]) + _USUAL_LENGTH) < _PIECE_BYTES:
            return self._encode_piece(batch, frame)
        size, cuts = _pieces(batch)
        if len(cuts) == 2:
            return self._encode_piece(batch, frame)
        guess = size // (1 if self.spec.overlapping else self.spec.k) + count * frame.size
        return Ragged.concatenate(self._encode_pieces(batch, cuts, frame), guess)

    def _encode_pieces(self, batch: Sequence[Any], cuts: list[int], frame: Frame) -> Iterator[Any]:
        for first, end in pairwise(cuts):
            try:
                yield self._encode_piece(batch[first:end], frame)
            except InvalidInputError as error:
                for fault in (error, *error.more):
                    fault.index = None if fault.index is None else fault.index + first
                raise

    def _encode_piece(self, batch: Sequence[Any], frame: Frame) -> Ragged:
        many = len(batch) > 1
        if self._bare_table and many and type(batch) is not Texts:
            rows = self._bare_table.encode_if_plain(batch, frame)
            if rows is not None:
                return rows
        gap = frame.size if self._table and many else 0
        texts = batch if type(batch) is Texts else Texts.of(as_texts(batch), gap)
        prepared = self.prepare(texts)
        while type(prepared) is Rewritten:
            rows = self._table.encode_rewritten(prepared, frame) if self._table else None
            if rows is not None:
                return rows
            prepared = prepared.settled()
        try:
            if self._table:
                return self._table.encode(prepared, frame)
            return _framed(self._checked(self.encoder(Texts.of(prepared)), len(texts)), frame)
        except InvalidInputError as error:
            for fault in (error, *error.more) if prepared is not texts else ():
                self._relocate(fault, texts, prepared)
            raise

    def prepare(self, batch: Sequence[Any]) -> Sequence[Any]:
        """A batch as the preprocessors leave it."""
        if self.spec.kind == "text" and len(batch) and not isinstance(batch[0], str):
            return [list(self.prepare(words)) for words in batch]
        prepared = batch
        for preprocess in self._preprocessors:
            given = Texts.of(prepared) if type(prepared) is Rewritten else prepared
            try:
                prepared = preprocess(given)
            except InvalidInputError as error:
                for fault in (error, *error.more) if given is not batch else ():
                    self._relocate(fault, batch, given)
                raise
            if len(prepared) != len(batch):
                raise PluginError(f"A preprocessor of {self.spec.name} changed a batch's size.")
        return prepared

    def _checked(self, rows: Ragged, count: int) -> Ragged:
        """What an encode override gave, if it can be right."""
        name = self.spec.name
        if not isinstance(rows, Ragged) or len(rows) != count or _shortest(rows) < 0:
            raise PluginError(f"The encoder of {name} must give a Ragged row an item.")
        ids = rows.ids
        if len(ids) and ids.dtype.kind not in "iu":
            raise PluginError(f"The encoder of {name} gave {ids.dtype} ids, not integers.")
        limit = min(len(self.spec.tokens), 1 << 8 * self._dtype.itemsize)
        if rows.highest() >= limit or (ids.dtype.kind == "i" and ids.min(initial=0) < 0):
            raise PluginError(f"The encoder of {name} gave an id that it does not have.")
        if ids.dtype == self._dtype and ids.flags.writeable:
            return rows
        return rows.with_ids(ids.astype(self._dtype))

    def locate(self, batch: Sequence[Any]) -> tuple[Ragged, Array, Array]:
        """The rows, and where each id's characters start and end in the caller's own text."""
        if not len(batch):
            nothing = np.empty(0, np.int64)
            return self.encode(batch), nothing, nothing
        if self.spec.is_sequence:
            rows, batch = self.encode(batch), as_texts(batch)
            prepared = self.prepare(Texts.of(batch))
            starts, ends = self.encoder.spans(Texts.of(prepared))
        else:
            prepared = self.prepare(batch)
            rows, starts, ends = self.encoder.with_spans(prepared)
            rows = self._checked(rows, len(batch))
        if self._preprocessors and any(shifts := self.shifts(batch, prepared)):
            moved = np.array(shifts, np.int64).repeat(rows.lengths)
            starts, ends = (starts - moved).clip(0), (ends - moved).clip(0)
        return rows, starts, ends

    def shifts(self, batch: Sequence[Any], prepared: Sequence[Any]) -> list[int]:
        """How far preparation moved each item's characters. An error if there is no telling."""
        shifts = [self._shift(*both) for both in zip(batch, prepared, strict=True)]
        if None in shifts:
            raise OptionError(
                f"{self.spec.name} gives no offsets: its preprocessor moves the text."
            )
        return [shift or 0 for shift in shifts]

    def _shift(self, text: Any, prepared: Any) -> int | None:
        if not isinstance(text, str):  # words or names, each of which counts from its own start
            return 0 if [*map(len, text)] == [*map(len, prepared)] else None
        shift = len(prepared) - len(text)
        added_a_token = shift > 0 and prepared[:shift] in self.spec.structural
        return shift if not shift or added_a_token else None

    def _relocate(self, error: InvalidInputError, texts: Any, prepared: Any) -> None:
        """Make an error about prepared text point into the caller's text."""
        if error.index is None or error.position is None:
            return
        shift = self._shift(texts[error.index], prepared[error.index])
        if shift is None:
            error.problem = f"after preprocessing, {error.problem}"
        else:
            error.position -= shift


def _shortest(rows: Ragged) -> int:
    return int(rows.lengths.item(rows.lengths.argmin()))


def _framed(rows: Ragged, frame: Frame) -> Ragged:
    return Ragged.side_by_side([*frame.head, rows, *frame.tail]) if frame.size else rows


def _pieces(batch: Sequence[Any]) -> tuple[int, list[int]]:
    """About how many bytes a batch has, and the indices at which to cut it, ends included."""
    count, piece = len(batch), _PIECE_BYTES
    if type(batch) is Texts:
        size = len(batch.buffer)
        if size < 3 * piece:  # a file's block, which was sized for the cache already
            return size, [0, count]
        marks = np.arange(piece, size - piece // 4, piece)
        inner = batch.edges.searchsorted(marks).clip(max=count).tolist()
        return size, sorted({0, *inner, count})
    # A guess that is too low costs a copy of all the ids, so a large batch has a larger sample.
    sample = batch[:: min(-(-count // _SAMPLE), _WIDEST_STRIDE)]
    size = sum(map(length_hint, sample)) * count // len(sample)
    step = max(count * piece // max(size, 1), 1)
    return size + size // 16, [*range(0, count, step), count]
