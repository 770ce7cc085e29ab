"""`Bpe`: rows in and rows out, when that is quicker than the tokenizers library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from seqtok import Ragged

from .automaton import Array
from .merges import BREAK, Merges, read_merges
from .search import BLOCK, search
from .tables import Tables

FEWEST_LETTERS = 6000
"""Below this, the fixed cost of the NumPy calls outweighs their speed."""
LETTERS_PER_TOKEN = 150
"""The tables take as long to build as tokenizers takes on this many letters for each token."""


class Bpe:
    """Gives exactly the ids of a BPE model of the tokenizers library."""

    def __init__(self, merges: Merges) -> None:
        self._merges = merges
        self._tables: Tables | None = None
        self._letters_seen = 0

    @classmethod
    def of(cls, model: Mapping[str, Any]) -> Bpe | None:
        """For the "model" of a tokenizer.json, or None if it is not covered. Builds no table."""
        merges = read_merges(model)
        return None if merges is None else cls(merges)

    def __reduce__(self) -> tuple[type[Bpe], tuple[Merges]]:
        """A copy leaves the tables behind."""
        return type(self), (self._merges,)

    def encode(self, letters: Ragged) -> Ragged | None:
        """Rows of ASCII bytes, each one word, to rows of ids. None if tokenizers is quicker."""
        tables = self._tables_for(len(letters.ids))
        if tables is None:
            return None
        tokens = search(tables, _as_text(letters, self._merges.codes))
        return _as_rows(tokens, tables.ids)

    def _tables_for(self, letters: int) -> Tables | None:
        """Builds the tables once the work so far, in one call or many, would have paid for them."""
        if letters < FEWEST_LETTERS:
            return None
        if self._tables is None:
            self._letters_seen += letters
            if self._letters_seen >= LETTERS_PER_TOKEN * len(self._merges.ids):
                self._tables = Tables(self._merges)
        return self._tables


def _as_text(letters: Ragged, codes: bytes) -> Array:
    """All rows as one text of codes, with a BREAK after each.

    BREAK is a token that merges with nothing, so the rows' lengths matter no further.
    """
    ends = letters.offsets[1:]
    text = np.full(len(letters.ids) + len(ends), BREAK, np.uint8)
    for start in range(0, len(letters.ids), BLOCK):
        block = np.frombuffer(letters.ids[start : start + BLOCK].tobytes().translate(codes), "u1")
        first, stop = ends.searchsorted([start, start + len(block)])
        broken = np.insert(block, ends[first:stop] - start, BREAK)
        text[start + first :][: len(broken)] = broken
    return text


def _as_rows(tokens: Array, ids: Array) -> Ragged:
    """Cut at each BREAK, and give the model's ids. They overwrite the tokens, to save memory."""
    used, ends = 0, [np.zeros(1, np.int64)]
    for start in range(0, len(tokens), BLOCK):
        block = tokens[start : start + BLOCK]
        breaks = np.flatnonzero(block == BREAK)
        ends.append(used + breaks - np.arange(len(breaks)))
        kept = ids.take(block[block != BREAK])
        tokens[used : used + len(kept)] = kept
        used += len(kept)
    return Ragged(tokens[:used], np.concatenate(ends))
