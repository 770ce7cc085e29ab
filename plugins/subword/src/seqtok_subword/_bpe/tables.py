"""The tables that the search reads: above all, which token may follow which."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .automaton import Array, Automaton
from .merges import BREAK, NOTHING, Merges

_NEVER = np.iinfo(np.uint16).max


class Tables:
    """Everything is indexed by the token numbers of `Merges`."""

    def __init__(self, merges: Merges) -> None:
        crossings = _first_crossings(merges)
        tokens = _possible_tokens(merges, crossings)
        self.size = len(merges.spellings)
        self.ids = np.array(merges.ids, np.uint16)
        self.lengths = np.array([len(spelling) for spelling in merges.spellings], np.intp)
        self.automaton = Automaton(tokens)
        self.shorter = np.zeros(self.size, np.uint16)
        """The longest token that is a proper start of a token, or NOTHING."""
        self.shorter[list(self.automaton.shorter)] = list(self.automaton.shorter.values())
        self.choices = _into_choices(crossings, tokens, self.shorter).ravel()
        """At ``token * size + last``: the token's longest start that may follow, or NOTHING."""


def _first_crossings(merges: Merges) -> Array:
    """At ``[right, left]``: when BPE first merges across the joint of two tokens' letters.

    Until then each side is built as it would be alone. So the piece to the left of the joint is in
    turn each of the left token's right edges, and likewise on the other side. A merge crosses the
    joint if its two parts stand there when its time comes.
    """
    size = len(merges.spellings)
    crossings = np.full((size, size), _NEVER, np.uint16)

    # Merges that take the whole right token. The earliest is written last.
    edges = _right_edges(merges)
    for time, (left, right) in reversed(merges.parts.items()):
        owners, gone_at = edges[left]
        crossings[right, owners[gone_at > time]] = time

    # Merges that come while the right token is still in parts. Equal merges go from left to right,
    # so a tie is won by the joint here, as it was lost by the joint above.
    for time, (left, _) in merges.parts.items():
        np.putmask(crossings[time], crossings[left] <= time, crossings[left])
    return crossings


def _right_edges(merges: Merges) -> list[Array]:
    """For each piece: the tokens whose right edge it is for a time, and when that time ends."""
    edges = [[(token, _NEVER)] for token in range(len(merges.spellings))]
    for token in merges.parts:
        piece = token
        while piece in merges.parts:
            gone_at, piece = piece, merges.parts[piece][1]
            edges[piece].append((token, gone_at))
    return [np.array(found, np.intp).T for found in edges]


def _possible_tokens(merges: Merges, crossings: Array) -> dict[bytes, int]:
    """Tokens by spelling, less those that BPE never makes as another merge always comes first."""
    impossible: set[int] = set()
    for token, (left, right) in merges.parts.items():
        if left in impossible or right in impossible or crossings[right, left] != token:
            impossible.add(token)
    numbered = enumerate(merges.spellings[BREAK:], BREAK)
    return {spelling: token for token, spelling in numbered if token not in impossible}


def _into_choices(table: Array, tokens: Mapping[bytes, int], shorter: Array) -> Array:
    """Overwrite the crossings, to save memory. Short tokens go first, as longer ones copy them."""
    table[NOTHING] = NOTHING
    for spelling in sorted(tokens, key=len):
        token = tokens[spelling]
        may_follow = table[token] == _NEVER
        table[token] = table[shorter[token]]
        np.putmask(table[token], may_follow, token)
    return table
