"""The true search, from a text's first letter to its last.

It goes token by token in Python, but whenever it takes a token that the draft has at the same
place, it adopts the draft up to the next gap. So it has real work only after a gap, and through
repeats in which the lanes were out of step. Adopted tokens can be taken back like any others.
"""

from __future__ import annotations

from array import array

import numpy as np

from .automaton import Array
from .lanes import Draft, draft
from .merges import NOTHING
from .tables import Tables

BLOCK = 1 << 19
"""Letters drafted at a time, which bounds the working memory."""


def search(tables: Tables, text: Array) -> Array:
    """The tokens of a text of codes that ends in BREAK."""
    chain = array("H", [NOTHING])
    reached = 0
    while reached < len(text):
        block = draft(tables, text[reached:], min(BLOCK, len(text) - reached))
        reached += _extend(chain, tables, text, reached, block)
    return np.frombuffer(chain, np.uint16)[1:]


def _extend(chain: array[int], tables: Tables, text: Array, start: int, block: Draft) -> int:
    """Extend a chain that ends at ``start`` through a block, and say by how many letters."""
    # Single items come much more quickly from a memoryview than from an array.
    choices, lengths, shorter = tables.choices.data, tables.lengths.data, tables.shorter.data
    longest, ending = block.longest.data, block.ending.data
    drafted = _Chains(block)
    size, end = tables.size, len(longest)

    at, candidate = 0, longest[0]
    while True:
        token = choices[candidate * size + chain[-1]]
        if token == NOTHING:
            taken_back = chain.pop()
            at -= lengths[taken_back]
            candidate = shorter[taken_back]
            continue
        chain.append(token)
        at += lengths[token]
        if 0 < at <= end and ending[at - 1] == token:
            tokens, at = drafted.after(at)
            chain.frombytes(tokens)
        if at >= end:
            return at
        # A dead end may lead back into the block before, whose draft is gone.
        candidate = longest[at] if at >= 0 else tables.automaton.longest_at(text, start + at)


class _Chains:
    """A draft's tokens, packed together."""

    def __init__(self, block: Draft) -> None:
        self._places = (block.ending != NOTHING).nonzero()[0]
        self._tokens = block.ending.take(self._places)
        self._stops = self._places.searchsorted(block.gaps)

    def after(self, at: int) -> tuple[bytes, int]:
        """The tokens from where one ends up to the next gap, and the place that they reach."""
        first = self._places.searchsorted(at)
        stop = self._stops[self._stops.searchsorted(first)]
        return self._tokens[first:stop].tobytes(), self._places.item(stop - 1) + 1
