"""The sequences that windows cover: texts, rows of ids, or a corpus that is read as it is used."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged

from .._positions import ResidueMap
from .rows import ids_of, without_template

_SECTION_TOKENS = 1 << 21  # enough to sort into batches with little padding


class Source(Protocol):
    texts: Any
    """The texts, or ``None`` if only their ids are known."""

    @property
    def whole(self) -> ResidueMap: ...
    @property
    def tokens(self) -> int: ...
    def sections(self) -> Iterator[ResidueMap]:
        """The sequences in order, a bounded number of tokens at a time, or one sequence."""


class _InMemory:
    def __init__(self, whole: ResidueMap, texts: Any) -> None:
        self.whole, self.texts, self.tokens = whole, texts, len(whole.rows.ids)

    def sections(self) -> Iterator[ResidueMap]:
        rows, first = self.whole.rows, 0
        while first < len(rows):
            end = min(len(rows), rows.row_of(rows.offsets[first] + _SECTION_TOKENS) + 1)
            yield self.whole.part(first, end)
            first = end


class _Stored:
    texts = None

    def __init__(self, spec: seqtok.Spec, corpus: Any) -> None:
        self._spec, self._corpus, self._stored = spec, corpus, corpus.tokenizer.spec
        shared = min(len(spec.tokens), len(self._stored.tokens))
        if spec.tokens[:shared] != self._stored.tokens[:shared]:
            raise InvalidInputError(
                f"This corpus has the ids of {self._stored.name}, which are not those of "
                f"{spec.name}. Use corpus.tokenizer, or encode it again."
            )

    def _blocks(self) -> Iterator[Ragged]:
        corpus = self._corpus
        if hasattr(corpus, "blocks"):
            return (rows for _, rows in corpus.blocks())
        pieces = (corpus[index]["input_ids"] for index in range(len(corpus)))
        return (Ragged(ids, [0, len(ids)]) for ids in pieces)

    def _map(self, blocks: list[Ragged]) -> ResidueMap:
        rows = Ragged.concatenate(blocks or [Ragged(np.empty(0, self._spec.dtype), [0])])
        return ResidueMap(self._spec, without_template(self._stored, rows))

    @cached_property
    def whole(self) -> ResidueMap:
        return self._map([*self._blocks()])

    @cached_property
    def tokens(self) -> int:
        lengths = self._corpus.lengths
        return int(lengths.sum() - self._stored.single.size * len(lengths))

    def sections(self) -> Iterator[ResidueMap]:
        blocks, size = list[Ragged](), 0
        for rows in self._blocks():
            blocks += [rows] if len(rows) else []
            size += len(rows.ids)
            if size >= _SECTION_TOKENS:
                yield self._map(blocks)
                blocks, size = [], 0
        if blocks:
            yield self._map(blocks)


def source_of(tok: seqtok.Tokenizer, seqs: Any) -> Source:
    if hasattr(seqs, "tokenizer"):
        return _Stored(tok.spec, seqs)
    if isinstance(seqs, Iterator):
        seqs = list(seqs)
    is_batch = isinstance(seqs, (list, Ragged))
    if is_batch and (rows := ids_of(tok.spec, seqs)) is not None:
        return _InMemory(ResidueMap(tok.spec, without_template(tok.spec, rows)), None)
    rows = tok.encode_flat(seqs, add_special_tokens=False, verbose=False)
    return _InMemory(ResidueMap.of_texts(tok, seqs, rows), seqs)
