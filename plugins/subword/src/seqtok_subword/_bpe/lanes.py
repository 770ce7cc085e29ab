"""Drafts the tokens of a block of text, by searching many short lanes of it at once.

Each lane is searched as if the text began there, and runs on a little into the next. The search
beyond a token depends on nothing before that token. So where two lanes have the same token at the
same place, which mostly takes a few tokens, the second carries on for the first. In a repeat they
may stay out of step, and the draft then has a gap.

Arrays here have a column for each lane, so that lanes at about the same depth are near in memory.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .automaton import Array
from .merges import BREAK, NOTHING
from .tables import Tables

OVERLAP = 24
"""How many letters a lane runs on into the next."""
WIDEST = 250
"""The most letters between the starts of two lanes."""


@dataclass(frozen=True)
class Draft:
    """Chains of tokens with gaps between them. Places count from the start of the block."""

    longest: Array
    """The longest token that starts at each place."""
    ending: Array
    """The token whose last letter is at each place, or NOTHING."""
    gaps: Array
    """The places at which one chain stops and another starts, and lastly the block's end."""


def draft(tables: Tables, text: Array, size: int) -> Draft:
    """Draft the first ``size`` letters of a text."""
    # Wide lanes waste less on overlaps, and narrow ones need fewer NumPy calls.
    width = max(OVERLAP, min(isqrt(size // 8), WIDEST))
    count, depth = -(-size // width), width + OVERLAP
    codes = _cut(text, count, width, depth + tables.automaton.reach)
    longest = tables.automaton.longest_in_columns(codes)
    longest[depth:] = NOTHING
    ending, apart = _join(_search(tables, longest)[1:], width)
    return Draft(
        longest=longest[:width].T.ravel()[:size],
        ending=ending.T.ravel()[:size],
        gaps=np.append(apart * width, size),
    )


def _cut(text: Array, count: int, width: int, depth: int) -> Array:
    """``count`` columns of ``depth`` letters, which start ``width`` letters apart."""
    padded = np.full((count - 1) * width + depth, BREAK, np.uint8)
    padded[: len(text)] = text[: len(padded)]
    return np.ascontiguousarray(sliding_window_view(padded, depth)[::width].T)


def _search(tables: Tables, longest: Array) -> Array:
    """The token that ends just before each place. A lane stops where its longest is NOTHING.

    In each round, every lane either takes a token or takes one back.
    """
    count = longest.shape[1]
    strides = tables.lengths * count
    before = np.zeros(longest.size, np.uint16)
    at, last, candidate = np.arange(count), np.zeros(count, np.uint16), longest[0]
    size = np.array([tables.size], np.int32)  # with a scalar, NumPy 1 keeps the product in 16 bits
    while len(at):
        token = tables.choices.take(candidate * size + last)
        # A lane at a dead end gets NOTHING: it stays where it is, and its last token is erased.
        at += strides.take(token)
        before[at] = token
        candidate = longest.take(at)
        going = candidate != NOTHING

        stuck = (token == NOTHING).nonzero()[0]
        taken_back = last.take(stuck)
        back = at.take(stuck) - strides.take(taken_back)
        at[stuck] = back
        token[stuck] = before.take(back)
        candidate[stuck] = tables.shorter.take(taken_back)

        last = token
        if np.count_nonzero(going) < len(at):
            at, last, candidate = at[going], last[going], candidate[going]
    return before.reshape(longest.shape)


def _join(ending: Array, width: int) -> tuple[Array, Array]:
    """The lanes without their overlaps, and those that never met the lane before them.

    Up to the first token that they share, a lane is overwritten by the one before it.
    """
    tails, heads = ending[width : width + OVERLAP, :-1], ending[:OVERLAP, 1:]
    shared = (tails == heads) & (tails != NOTHING)
    too_early = np.arange(OVERLAP)[:, None] < shared.argmax(axis=0)
    np.copyto(heads, tails, where=too_early)
    return ending[:width], 1 + np.flatnonzero(~shared.any(axis=0))
