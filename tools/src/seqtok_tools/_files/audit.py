"""Finds the symbols that a tokenizer folded, dropped or made unknown, by comparing ids and text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import ne
from typing import Any, NamedTuple

import numpy as np
import stringzilla as sz

import seqtok

from .lines import Array

PLACES = 5
_PIECE = 600_000  # whole codons and 6-mers. Offsets take tens of bytes a residue.
_TOKEN = re.compile(seqtok.BRACKETED)
_TOKEN_OR_TAG = re.compile(rf"{seqtok.BRACKETED}|\|[^|]*_[^|]*\|")


class Finding(NamedTuple):
    """``count`` changes of one kind, and the (item, position, symbol) of the first few."""

    change: str
    count: int  # type: ignore[assignment]
    places: list[tuple[int, int, str]]


class _Piece(NamedTuple):
    item: int
    start: int
    text: str


def _gaps_and_dots(inputs: Sequence[str]) -> Iterator[Finding]:
    """They are legal, and take a position each, which the owner of a file may not expect."""
    buffer = seqtok.Texts.of(inputs).buffer
    for change, symbol in (("gaps", "-"), ("dots", ".")):
        count, places = 0, list[tuple[int, int, str]]()
        for item, text in enumerate(inputs) if sz.contains(buffer, symbol) else ():
            plain = (
                _TOKEN_OR_TAG.sub(lambda token: "?" * len(token[0]), text) if symbol in text else ""
            )
            count += plain.count(symbol)
            found = islice(re.finditer(re.escape(symbol), plain), PLACES - len(places))
            places += [(item, match.end(), symbol) for match in found]
        yield Finding(change, count, places)


class Auditor:
    def __init__(self, tok: seqtok.Tokenizer) -> None:
        self._tok, self.spec = tok, tok.spec

    def __call__(self, inputs: Sequence[Any], rows: seqtok.Ragged) -> Iterator[Finding]:
        if self.spec.kind == "names":
            yield from self._names(inputs)
            return
        if self.spec.residues:
            yield from _gaps_and_dots(inputs)
        pieces, size = [], 0
        for item in self._suspects(inputs, rows):
            for piece in self._cut(item, inputs[item]):
                pieces.append(piece)
                size += len(piece.text)
                if size >= _PIECE:
                    yield from self._pieces(pieces)
                    pieces, size = [], 0
        if pieces:
            yield from self._pieces(pieces)

    def _cut(self, item: int, text: str) -> Iterator[_Piece]:
        """A long text in pieces that read as they do within it."""
        start, marker = 0, ""
        while len(text) - start > _PIECE + 64:
            end = start + _PIECE
            end = max(
                [
                    end,
                    *(
                        t.end()
                        for t in _TOKEN.finditer(text, end - 40, end + 40)
                        if t.start() < end
                    ),
                ]
            )
            end += text[end - 1] == "*"  # which at the end of a piece would be dropped
            yield _Piece(item, start - len(marker), marker + text[start:end])
            places = [(text.rfind(other, start, end), other) for other in self.spec.markers]
            marker = max(places)[1] if places and max(places)[0] >= 0 else marker
            start = end
        yield _Piece(item, start - len(marker), marker + text[start:])

    def _suspects(self, inputs: Sequence[str], rows: seqtok.Ragged) -> Sequence[int]:
        """The items that may have changed. Most come back from decoding just as they were."""
        if rows.longest > 2 * _PIECE:  # too large to hold again
            return range(len(rows))
        is_unknown = rows.ids == self.spec.id_of("unk")
        suspect = seqtok.Ragged.from_lengths(is_unknown, rows.lengths).sums() > 0
        if self.spec.is_sequence:
            decoded = self._tok.batch_decode(rows, skip_special_tokens=True)
            suspect |= np.fromiter(map(ne, inputs, decoded), bool)
        return suspect.nonzero()[0].tolist()

    def _names(self, decks: Sequence[Any]) -> Iterator[Finding]:
        for item, deck in enumerate(decks):
            tokens = self._tok.tokenize(deck)
            for position, (name, token) in enumerate(zip(deck, tokens, strict=False), 1):
                if name != token:
                    change = "unknown" if token == self._tok.unk_token else "folded"
                    yield Finding(change, 1, [(item, position, name)])

    @cached_property
    def _spelled_with(self) -> Array:
        """For each id, the ASCII characters that are its own. Special tokens own them all."""
        spec = self.spec
        own = np.zeros((len(spec.tokens), 129), bool)
        for i, token in enumerate(spec.tokens):
            own[i, [min(ord(c), 128) for c in spec.spell(token)]] = True
        own[[spec.vocab[token] for token in spec.special_tokens]] = True
        return own

    def _pieces(self, pieces: list[_Piece]) -> Iterator[Finding]:
        texts = [text for _, _, text in pieces]
        joined = "".join(texts)
        rows = self._tok.encode_flat(texts, add_special_tokens=False, verbose=False)
        if not len(self._suspects(texts, rows)):
            return
        origins = np.cumsum([0, *map(len, texts)])
        try:
            spans = self._tok.spans(texts)
        except seqtok.OptionError:  # a plugin has rewritten the text, so there are no places
            yield Finding("unknown", int((rows.ids == self.spec.id_of("unk")).sum()), [])
            return
        starts, ends = (edge + origins[:-1].repeat(rows.lengths) for edge in spans)
        found = {"unknown": starts[rows.ids == self.spec.id_of("unk")]}
        if self.spec.is_sequence:
            symbols = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).clip(max=128)
            owner = np.full(len(joined) + 1, -1)  # the last token that starts at or before each
            owner[starts[ends > starts]] = (ends > starts).nonzero()[0]
            owner = np.maximum.accumulate(owner)[:-1]
            covered = np.arange(len(joined)) < np.append(ends, 0)[owner]
            own = self._spelled_with[np.pad(rows.ids, (0, 1))[owner], symbols]
            dropped = ~covered & (symbols > ord(" "))  # whitespace is only layout
            found |= {"dropped": dropped.nonzero()[0], "folded": (covered & ~own).nonzero()[0]}
        for change, places in found.items():
            first = []
            for at in places[:PLACES].tolist():
                piece = int(origins.searchsorted(at, "right")) - 1
                item, start, _ = pieces[piece]
                first.append((item, start + at - int(origins[piece]) + 1, joined[at]))
            yield Finding(change, len(places), first)
