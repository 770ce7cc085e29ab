"""`Table`: the encoder for one-letter alphabets. One string goes through without NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from .._template import NO_FRAME
from .alphabet import BAD, Alphabet
from .encoder import Encoder, Listed
from .lookalikes import check_proteins
from .refusals import refusal

if TYPE_CHECKING:
    from .._arrays.ragged import Ragged
    from .._arrays.runs import Array
    from .table_batches import TableBatches


class Table(Encoder):
    """Encodes by looking up each byte. Only text that holds a flagged byte needs more."""

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(self.spec)

    @cached_property
    def batches(self) -> TableBatches:
        from .table_batches import TableBatches

        return TableBatches(self.alphabet)

    def one(self, text: str) -> bytes:
        alphabet = self.alphabet
        if alphabet.has_lookalikes:
            check_proteins((text,))
        raw = alphabet.narrow(text)
        codes = alphabet.read(raw, in_place=False)
        if BAD in codes:
            raise refusal(self.spec, text, alphabet.read(raw).index(BAD))
        alphabet.check_spacing((text,), codes)
        return alphabet.squeeze(codes)

    def lists_with_spans(self, texts: list[str]) -> list[Listed] | None:
        if len(texts) > 1 or len(ids := self.one(texts[0])) != len(texts[0]):
            return None
        return [(ids, [*pairwise(range(len(ids) + 1))])]

    def __call__(self, batch: Sequence[str]) -> Ragged:
        return self.batches.encode(batch, NO_FRAME)

    def spans(self, batch: Sequence[str]) -> tuple[Array, Array]:
        return self.batches.spans(batch)
