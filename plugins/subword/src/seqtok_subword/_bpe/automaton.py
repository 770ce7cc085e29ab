"""Finds the longest token that starts at each place in a text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .merges import NOTHING

Array = NDArray[Any]


class Automaton:
    """Aho and Corasick's automaton, reading from right to left.

    Its state at a place is the longest run of letters from there that is the end of some token.
    Every token that starts at that place is a start of this run. States are numbered in steps of
    the alphabet's size, so that a state plus a letter's code is an index into the moves.
    """

    def __init__(self, tokens: Mapping[bytes, int]) -> None:
        alphabet = 1 + max(map(max, tokens))
        ends = {spelling[start:] for spelling in tokens for start in range(len(spelling))}
        states = {b"": 0}
        moves, found = [0] * alphabet, [NOTHING]
        children: dict[bytes, list[bytes]] = {}
        for end in sorted(ends):
            children.setdefault(end[1:], []).append(end)

        # Shortest first. A run acts as its longest proper start that is a state, its fallback,
        # except for the letters that lengthen it.
        self.shorter: dict[int, int] = {}
        """The longest token that is a proper start of each token."""
        queue = [(b"", 0)]
        for run, fallback in queue:
            state = states[run]
            moves[state : state + alphabet] = moves[fallback : fallback + alphabet]
            for child in children.get(run, ()):
                move = state + child[0]
                child_fallback = moves[move]
                moves[move] = states[child] = alphabet * len(states)
                shorter = found[child_fallback // alphabet]
                found.append(tokens.get(child, shorter))
                if child in tokens:
                    self.shorter[tokens[child]] = shorter
                queue.append((child, child_fallback))

        self.reach = max(map(len, tokens))
        """The length of the longest token, and so how far ahead a result can depend."""
        self._moves = np.array(moves, np.int32)
        self._found = np.array(found, np.uint16).repeat(alphabet)

    def longest_in_columns(self, codes: Array) -> Array:
        """The longest token at each place of many texts, each of which is a column."""
        longest = np.empty(codes.shape, np.uint16)
        states = np.zeros(codes.shape[1], np.int32)
        for place in reversed(range(len(codes))):
            states = self._moves.take(states + codes[place])
            longest[place] = self._found.take(states)
        return longest

    def longest_at(self, text: Array, place: int) -> int:
        """The longest token at one place of one text."""
        state = 0
        for code in reversed(text[place : place + self.reach].tolist()):
            state = self._moves.item(state + code)
        return int(self._found[state])
