"""What overlapping k-mers need besides cutting: upstream's spaced form, and decoding."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import stringzilla as sz

import seqtok
from seqtok import Ragged

from .encoder import CUT, KmerEncoder
from .vocabulary import Array

_BETWEEN_KMERS = re.compile(r"(?<=[^\s\]>])\s(?=\s*+[^\s\[<])")


class OverlappingEncoder(KmerEncoder):
    def texts(self, batch: Sequence[str]) -> Sequence[str]:
        if sz.find_first_of(seqtok.Texts.of(batch).buffer, " \t\n" + CUT) < 0:
            return batch
        return seqtok.Texts.of([self._keep_cuts(text.replace(CUT, "\0")) for text in batch])

    def _keep_cuts(self, text: str) -> str:
        """Text that is already cut, as upstream wants it, keeps its k-mers as they are."""
        is_cut = seqtok.sequences.kmer_size(text, least_evidence=0) == self.spec.k
        return _BETWEEN_KMERS.sub(CUT, text) if is_cut else text

    def one(self, text: str) -> list[int] | None:
        return super().one(self._keep_cuts(text.replace(CUT, "\0")) if not text.isalpha() else text)

    def decode_one(self, ids: list[Any], skip_special_tokens: bool) -> str | None:
        k, kmers = self.spec.k, self.decoder.one(ids, skip_special_tokens)
        if kmers is None:
            return None
        if not skip_special_tokens:
            return " ".join([self.spec.tokens[i] for i in ids])
        text, count = kmers[: k - 1] + kmers[k - 1 :: k], len(kmers) // k
        overlap = all(kmers[place::k] == text[place : place + count] for place in range(k))
        return text if overlap and "N" not in text else None

    def join(self, tokens: Sequence[str]) -> str:
        return (" " if any(len(token) > 1 for token in tokens) else "").join(tokens)

    @cached_property
    def _ranks(self) -> Array:
        """Each id's rank, or -1 if it is no k-mer."""
        ranks = np.full(len(self.spec.tokens), -1, np.int32)
        ranks[self._kmers.ids] = np.arange(len(self._kmers.ids))
        ranks[[self.spec.vocab[token] for token in self.spec.structural]] = -1
        return ranks

    def decode(self, rows: Ragged, skip_special_tokens: bool) -> list[str]:
        tokens, k = self.spec.tokens, self.spec.k
        if not skip_special_tokens:
            return [" ".join([tokens[i] for i in row]) for row in rows.tolist()]
        is_residue = self.spec.widths.take(rows.ids) > 0
        kept = Ragged.from_lengths(rows.ids[is_residue], rows.with_ids(is_residue).sums())
        ranks = self._ranks.take(kept.ids)
        # A k-mer that follows from the one before it adds only its last base.
        last_bases = (ranks & 3).astype(np.uint8).tobytes()
        letters = last_bases.translate(self._kmers.bases.encode().ljust(256)).decode()
        breaks = np.ones(len(ranks) + 1, bool)
        breaks[1:-1] = ranks[:-1] & (4 ** (k - 1) - 1) != ranks[1:] >> 2
        breaks[kept.offsets] = False
        breaks[:-1] |= ranks < 0
        broken = set(kept.row_of(breaks.nonzero()[0]).tolist())
        return [
            self._pieced_together(kept[row]) if row in broken or start == end
            else tokens[kept.ids.item(start)][:-1] + letters[start:end]
            for row, (start, end) in enumerate(pairwise(kept.offsets.tolist()))
        ]  # fmt: skip

    def _pieced_together(self, ids: Array) -> str:
        """The sequence under a row of k-mers, with ``N`` where none of them is known."""
        k, tokens = self.spec.k, self.spec.tokens
        known = (self._ranks.take(ids) >= 0).nonzero()[0].tolist()
        if not known:
            return "N" * (len(ids) and len(ids) + k - 1)
        kmers = [tokens[i] for i in ids[known].tolist()]
        pieces = ["N" * known[0], kmers[0]]
        for (before, kmer), (was_at, at) in zip(pairwise(kmers), pairwise(known), strict=True):
            gap = at - was_at - 1
            shared = max(k - 1 - gap, 0)
            if before.endswith(kmer[:shared]):
                pieces.append("N" * (gap - k + 1) + kmer[shared:])
            else:  # not one sequence: a mask was typed between two
                pieces.append("N" * gap + kmer)
        return "".join(pieces) + "N" * (len(ids) - 1 - known[-1])

    def backend(self) -> Any:
        from tokenizers import decoders, normalizers, pre_tokenizers

        backend = super().backend()
        backend.normalizer = normalizers.Sequence([])
        backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        backend.decoder = decoders.WordPiece(cleanup=False)
        return backend
