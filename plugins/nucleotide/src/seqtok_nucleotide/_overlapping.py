"""What overlapping k-mers need besides cutting: upstream's spaced form, and decoding."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import stringzilla as sz

import seqtok

from ._kmers import CUT, Array, KmerEncoder


class OverlappingEncoder(KmerEncoder):
    def texts(self, batch: Sequence[str]) -> Sequence[str]:
        if sz.find_first_of(seqtok.Texts.of(batch).buffer, " " + CUT) < 0:
            return batch
        return seqtok.Texts.of([self._keep_cuts(text.replace(CUT, "\0")) for text in batch])

    def _keep_cuts(self, text: str) -> str:
        """Text that is already cut, as upstream wants it, keeps its k-mers as they are."""
        words, specials = text.strip().upper().split(" "), self.spec.special_tokens
        if any(len(word) != self.spec.k and word not in specials for word in words):
            return text
        if any(
            a[1:] != b[:-1] for a, b in pairwise(words) if a not in specials and b not in specials
        ):
            return text
        # Every k-mer that is followed by another ends its frame.
        glues = (" " if {a, b} & {*specials} else CUT for a, b in pairwise(words))
        lead = len(text) - len(text.lstrip())
        return text[:lead] + "".join(w + next(glues, "") for w in text.strip().split(" "))

    def join(self, tokens: Sequence[str]) -> str:
        return (" " if any(len(token) > 1 for token in tokens) else "").join(tokens)

    def decode(self, rows: seqtok.Ragged, skip_special_tokens: bool) -> list[str]:
        tokens = self.spec.tokens
        if not skip_special_tokens:
            return [" ".join([tokens[i] for i in row]) for row in rows.tolist()]
        return [self._bases(row[self.spec.widths[row] > 0]) for row in rows]

    def _bases(self, ids: Array) -> str:
        """The sequence under a row of k-mers, with ``N`` where none of them is known."""
        k, tokens = self.spec.k, self.spec.tokens
        known = (ids >= self._first).nonzero()[0]
        if not len(known):
            return "N" * (len(ids) and len(ids) + k - 1)
        ranks = ids[known] - self._first
        follows = (np.diff(known) == 1) & (ranks[:-1] % 4 ** (k - 1) == ranks[1:] >> 2)
        bases = "".join(token[-1] for token in tokens[self._first : self._first + 4])
        last_bases = np.frombuffer(bases.encode(), "S1")[ranks & 3].tobytes().decode()
        pieces = ["N" * known[0]]
        for start, end in pairwise([0, *((~follows).nonzero()[0] + 1).tolist(), len(known)]):
            lead = tokens[ids[known[start]]][:-1]
            if start:
                gap = int(known[start] - known[start - 1] - 1)
                shared = max(k - 1 - gap, 0)
                if tokens[ids[known[start - 1]]].endswith(lead[:shared]):
                    lead = "N" * (gap - k + 1) + lead[shared:]
                else:  # not one sequence: a mask was typed between two
                    lead = "N" * gap + lead
            pieces += [lead, last_bases[start:end]]
        return "".join(pieces) + "N" * int(len(ids) - 1 - known[-1])

    def backend(self) -> Any:
        from tokenizers import decoders, pre_tokenizers

        backend = super().backend()
        backend.normalizer = None
        backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        backend.decoder = decoders.WordPiece(cleanup=False)
        return backend
