"""Finds the symbols that a tokenizer folded, dropped or made unknown, by comparing ids and text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import ne
from typing import Any, NamedTuple

import numpy as np

import seqtok

from .lines import Array

PLACES = 5
_PIECE = 600_000  # whole codons and 6-mers. Offsets take tens of bytes a residue.


class Finding(NamedTuple):
    """``count`` changes of one kind, and the (item, position, symbol) of the first few."""

    change: str
    count: int  # type: ignore[assignment]
    places: list[tuple[int, int, str]]


class Auditor:
    def __init__(self, tok: seqtok.Tokenizer) -> None:
        self._tok, self._spec = tok, tok.spec

    def __call__(self, inputs: Sequence[Any], rows: seqtok.Ragged) -> Iterator[Finding]:
        if self._spec.kind == "names":
            yield from self._names(inputs)
            return
        pieces, size = [], 0
        for item in self._suspects(inputs, rows):
            text = inputs[item]
            cuts = [0] if "<" in text or "[" in text else range(0, max(len(text) - 6, 1), _PIECE)
            for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
                pieces.append((item, start, text[start:end]))
                size += end - start
                if size >= _PIECE:
                    yield from self._pieces(pieces)
                    pieces, size = [], 0
        if pieces:
            yield from self._pieces(pieces)

    def _suspects(self, inputs: Sequence[str], rows: seqtok.Ragged) -> Sequence[int]:
        """The items that may have changed. Most come back from decoding just as they were."""
        if rows.longest > 2 * _PIECE:  # too large to hold again
            return range(len(rows))
        is_unknown = rows.ids == self._spec.id_of("unk")
        suspect = seqtok.Ragged.from_lengths(is_unknown, rows.lengths).sums() > 0
        if self._spec.is_sequence:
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
        spec = self._spec
        own = np.zeros((len(spec.tokens), 129), bool)
        for i, token in enumerate(spec.tokens):
            own[i, [min(ord(c), 128) for c in spec.spell(token)]] = True
        own[[spec.vocab[token] for token in spec.special_tokens]] = True
        return own

    def _pieces(self, pieces: list[tuple[int, int, str]]) -> Iterator[Finding]:
        texts = [text for _, _, text in pieces]
        joined = "".join(texts)
        rows = self._tok.encode_flat(texts, add_special_tokens=False, verbose=False)
        if not len(self._suspects(texts, rows)):
            return
        origins = np.cumsum([0, *map(len, texts)])
        starts, ends = (edge + origins[:-1].repeat(rows.lengths) for edge in self._tok.spans(texts))
        found = {"unknown": starts[rows.ids == self._spec.id_of("unk")]}
        if self._spec.is_sequence:
            symbols = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).clip(max=128)
            owner = np.full(len(joined) + 1, -1)  # the last token that starts at or before each
            owner[starts[ends > starts]] = (ends > starts).nonzero()[0]
            owner = np.maximum.accumulate(owner)[:-1]
            covered = np.arange(len(joined)) < np.append(ends, 0)[owner]
            own = self._spelled_with[np.pad(rows.ids, (0, 1))[owner], symbols]
            found |= {"dropped": (~covered).nonzero()[0], "folded": (covered & ~own).nonzero()[0]}
        for change, places in found.items():
            first = []
            for at in places[:PLACES].tolist():
                piece = int(origins.searchsorted(at, "right")) - 1
                item, start, _ = pieces[piece]
                first.append((item, start + at - int(origins[piece]) + 1, joined[at]))
            yield Finding(change, len(places), first)
