"""Runs an `Alphabet` over a whole batch at once.

Every way here maps the bytes through the alphabet's table, and is done if none is flagged.
Otherwise the batch goes on to `Alphabet.read`, which holds the rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from struct import pack
from typing import Any

import numpy as np
import stringzilla as sz

from .._arrays.ragged import Ragged, unchecked
from .._arrays.runs import Array, highest, lengths_of, offsets_of
from .._arrays.spaced import Spaced, in_frame
from .._arrays.texts import Rewritten, Texts, translated
from .._errors import InvalidInputError
from .._template import Frame
from .alphabet import BAD, DROP, FIRST_FLAG, GAP, MORE, Alphabet
from .lookalikes import check_proteins
from .refusals import refusal

_IN_CACHE = 1 << 18
_MOST_REFUSALS = 1000
_SAME = bytes(range(256))
_INT64, _UINT8 = np.dtype(np.int64), np.dtype(np.uint8)  # quicker to pass than the scalar types


class TableBatches:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        letters = (chr(c) for c in range(128) if alphabet.wary_table[c] < FIRST_FLAG)
        self._filler = next(letters, "\0")

    def encode_if_plain(self, items: Sequence[Any], frame: Frame) -> Ragged | None:
        """The rows of strings that hold only the alphabet's own letters. Else ``None``.

        They are joined with letters for room, so that one search shows whether any is flagged.
        """
        gap = frame.size
        try:
            joined = (self._filler * gap).join(["", *items, ""])
        except TypeError:  # an item is not a str
            return None
        if not joined.isascii():
            return None
        data = np.empty(len(joined), _UINT8)
        sz.translate(joined, self._alphabet.wary_table, out=data)
        if (worst := highest(data)) == BAD:
            return None
        sizes = np.frombuffer(pack(f"{len(items) + 1}q", -gap, *map(len, items)), _INT64) + gap
        edges = np.add.accumulate(sizes)
        if worst < FIRST_FLAG:
            return in_frame(data, edges, frame, sizes[1:])
        trimmed = _without_last_flags(Spaced(data, edges, gap))
        return trimmed.framed(frame) if trimmed else None

    def encode_rewritten(self, batch: Rewritten, frame: Frame) -> Ragged | None:
        """The rows, in the same pass as the rewriting, if the table alone gives them."""
        alphabet = self._alphabet
        # A head that holds letters could be read otherwise once it is joined to the text.
        if batch.head and batch.head not in alphabet.spec.structural:
            return None
        head = [alphabet.spec.vocab[batch.head]] if batch.head else []
        wider = Frame((*frame.head, *head), frame.tail, frame.size + len(head))
        return _looked_up(batch.source, batch.table.translate(alphabet.wary_table), wider)

    def encode(self, batch: Sequence[str], frame: Frame) -> Ragged:
        """The rows of any strings, inside ``frame``."""
        texts, alphabet = Texts.of(batch), self._alphabet
        if alphabet.has_lookalikes:
            check_proteins(texts)
        rows = _looked_up(texts, alphabet.table, frame)
        return self._by_the_rules(texts).framed(frame) if rows is None else rows

    def _by_the_rules(self, texts: Texts) -> Spaced:
        gap = texts.gap or 1
        codes = self._read(texts, gap, in_place=False)
        self._alphabet.check_spacing(texts, codes)
        codes = self._alphabet.squeeze(codes)
        data = np.frombuffer(bytearray(codes), np.uint8)
        edges = np.ascontiguousarray((data == GAP).nonzero()[0][::gap])
        return Spaced(data, edges, gap)

    def _read(self, texts: Texts, gap: int, in_place: bool = True) -> bytes:
        """The code of every character, with ``gap`` `GAP` codes around each row."""
        raw, edges = self._narrowed(texts, gap)
        codes = self._alphabet.read(raw, in_place)
        if BAD not in codes:
            return codes
        codes = codes if in_place else self._alphabet.read(raw)
        refusals: list[InvalidInputError] = []
        at = codes.find(BAD)
        while at >= 0 and len(refusals) < _MOST_REFUSALS:
            index = int(edges.searchsorted(at, "right")) - 1
            place = at - edges.item(index) - gap
            refusals.append(refusal(self._alphabet.spec, texts[index], place, index))
            at = codes.find(BAD, edges.item(index + 1))
        raise InvalidInputError.first_of(refusals)

    def _narrowed(self, texts: Texts, gap: int) -> tuple[bytes, Array]:
        """The texts at one byte a character with `GAP` around each, and where the gaps start."""
        if texts.isascii() and len(texts) > 1:
            rows = translated(texts, _SAME)
            rows = rows if rows.gap == gap else Spaced.spread(rows.runs(), gap, GAP)
            rows.fill_gaps(GAP)
            return rows.data.tobytes(), rows.edges
        narrowed = [self._alphabet.narrow(text) for text in texts]
        joined = bytes([GAP] * gap).join([b"", *narrowed, b""])
        return joined, offsets_of(lengths_of(narrowed) + gap)

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        texts = Texts.of(batch)
        codes = np.frombuffer(self._read(texts, texts.gap or 1), np.uint8)
        # A token ends where the next code that is not `MORE` stands.
        places = (codes != MORE).nonzero()[0]
        codes = codes[places]
        origins = np.maximum.accumulate((codes == GAP) * places) + 1
        kept = (codes < FIRST_FLAG).nonzero()[0]
        origins = origins[kept]
        return places[kept] - origins, places[1:][kept] - origins


def _looked_up(texts: Texts, table: bytes, frame: Frame) -> Ragged | None:
    """The rows, if the table alone gives them."""
    if len(texts) == 1:
        return _one_row(texts, table, frame)
    rows = translated(texts, table)
    rows.fill_gaps(0)
    clean = rows if highest(rows.data) < FIRST_FLAG else _without_last_flags(rows)
    return clean.framed(frame) if clean else None


def _one_row(texts: Texts, table: bytes, frame: Frame) -> Ragged | None:
    """It may be a chromosome, so it is written straight into place, and checked while in cache."""
    buffer, first, end = texts.buffer, texts.gap, texts.edges.item(1)
    if end > first and FIRST_FLAG <= table[_byte(buffer[end - 1])] < BAD:
        end -= 1  # as in `_without_last_flags`
    ids = np.empty(end - first + frame.size, np.uint8)
    body = ids[len(frame.head) : len(ids) - len(frame.tail)]
    for at in range(first, end, _IN_CACHE):
        part = body[at - first : at - first + _IN_CACHE]
        sz.translate(buffer, table, False, at, at + len(part), out=part)
        if highest(part) >= FIRST_FLAG:
            return None
    ids.data[: len(frame.head)] = bytes(frame.head)
    ids.data[len(ids) - len(frame.tail) :] = bytes(frame.tail)
    return unchecked(ids, np.array([0, len(ids)]))


def _byte(item: str | int) -> int:
    return ord(item) if isinstance(item, str) else item


def _without_last_flags(rows: Spaced) -> Spaced | None:
    """Rows less a last ``*`` or line end, if that was all that kept them from being ids."""
    data, edges = rows.data, rows.edges
    last = edges[1:] - 1
    codes = data[last]
    flagged = (codes >= FIRST_FLAG) & (codes < BAD) & (last >= edges[:-1] + rows.gap)
    dropped = last[flagged]
    data[dropped] = 0
    if highest(data) >= FIRST_FLAG:
        return None
    data[dropped] = DROP
    closed = bytearray(data.data).replace(bytes([DROP]), b"")
    return Spaced(np.frombuffer(closed, np.uint8), edges - offsets_of(flagged), rows.gap)
