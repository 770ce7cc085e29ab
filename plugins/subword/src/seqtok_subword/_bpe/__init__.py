"""Exact byte-pair encoding in NumPy, for small vocabularies of residues.

BPE is defined by merging: again and again, join the pair of neighbours that comes first in the
list of merges. That cannot be done for many places at once, so we use an equivalent definition.
Say that one token may *follow* another if BPE, given the letters of just those two, gives them
back. A chain of tokens is BPE's result exactly when each may follow the one before it: the first
merge to cross any of its joints would have crossed it in that pair alone.

So encoding is a search. Take the longest token that is spelled here and may follow the last one;
at a dead end, take the last one back and try its shorter starts. A chain that reaches some place
is BPE's only result for the letters up to there, so no place is reached twice, and the search is
linear on any input.

- `merges` reads a model, and refuses those for which the above does not hold.
- `automaton` finds the longest token at each place, and `tables` says what may follow what.
- `lanes` cuts a text into short lanes, and searches them all at once. Its result is a draft, since
  a lane does not know what came before it.
- `search` is the true search, which leaps along the draft wherever the two meet.
- `engine` joins rows into one text, and decides when all this is worth it.
"""

from .engine import Bpe

__all__ = ["Bpe"]
