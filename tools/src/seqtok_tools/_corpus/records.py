"""`Records`: what a corpus and the parts of one have in common. `Part`: some of its records."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import index as as_int
from typing import TYPE_CHECKING, Any

import numpy as np

import seqtok

from .._files.lines import Array
from .blocks import Block, chosen_from
from .chunks.dataset import Chunks
from .splits import held_out


class Records(ABC):
    """The base of a corpus and of its parts."""

    if TYPE_CHECKING:

        @cached_property
        def tokenizer(self) -> seqtok.Tokenizer: ...
        @cached_property
        def lengths(self) -> Array: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> dict[str, Any]: ...

    @abstractmethod
    def __getitems__(self, indices: Iterable[int]) -> list[dict[str, Any]]: ...

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The ids and rows of all the records in order, about a megabyte at a time."""

    def split(self, fraction: float, seed: int = 0) -> tuple[Part, Part]:
        """A part to train on, and a part to validate on.

        Records with the same tokens are on the same side, and neither side is empty.

        fraction: About what share of the records is in the second part.
        seed: Decides which.
        """
        is_held_out = held_out((rows for _, rows in self.blocks()), len(self), fraction, seed)
        return self._part(~is_held_out), self._part(is_held_out)

    def _part(self, is_chosen: Array) -> Part:
        return Part(self, np.packbits(is_chosen))

    def chunks(
        self,
        size: int | None = None,
        *,
        reverse_complement: float = 0.0,
        seed: int = 0,
        max_unknown: float | None = None,
    ) -> Chunks:
        """Pieces of at most ``size`` tokens, specials included, that cover every token once.

        size: By default, the model's limit.
        reverse_complement: The chance that a piece is read from the other strand.
        seed: With the epoch, it decides each piece's strand.
        max_unknown: Leave out a piece if a greater share of its residues is unknown, such as ``N``.
        """
        return Chunks(self, size, reverse_complement, seed, max_unknown)


class Part(Records):
    """Some of the records of ``corpus``, in its order. ``bits`` has a bit for each record."""

    def __init__(self, corpus: Records, bits: Array) -> None:
        self.corpus, self._bits = corpus, bits

    @property
    def _is_chosen(self) -> Array:
        return np.unpackbits(self._bits, count=len(self.corpus)).view(bool)

    @cached_property
    def indices(self) -> Array:
        """Each record's index in the whole corpus."""
        indices = self._is_chosen.nonzero()[0]
        indices.flags.writeable = False
        return indices

    @cached_property
    def tokenizer(self) -> seqtok.Tokenizer:
        """The tokenizer that made the corpus."""
        return self.corpus.tokenizer

    @cached_property
    def lengths(self) -> Array:
        """Each record's length in tokens, specials included."""
        lengths: Array = self.corpus.lengths[self._is_chosen]
        return lengths

    def blocks(self) -> Iterator[Block]:
        """The ids and rows of all the records in order, about a megabyte at a time."""
        return chosen_from(self.corpus.blocks(), self._is_chosen)

    def _part(self, is_chosen: Array) -> Part:
        in_corpus = np.zeros(len(self.corpus), bool)
        in_corpus[self._is_chosen] = is_chosen
        return self.corpus._part(in_corpus)

    @cached_property
    def _count(self) -> int:
        return int(np.count_nonzero(self._is_chosen))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.corpus[self.indices.item(range(len(self))[as_int(index)])]

    def __getitems__(self, indices: Iterable[int]) -> list[dict[str, Any]]:
        return self.corpus.__getitems__(self.indices[list(map(as_int, indices))])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.corpus.__getitem__, self.indices)

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.corpus, self._bits)

    def __repr__(self) -> str:
        return f"<Part: {len(self):,} records of {self.corpus!r}>"
