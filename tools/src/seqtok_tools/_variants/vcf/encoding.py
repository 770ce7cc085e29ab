"""`Encoding`: from a window's bases to its ids, on the chosen strand."""

from __future__ import annotations

import seqtok
from seqtok import Ragged, Texts

from ..._complement import COMPLEMENTS, each_backwards

_COMPLEMENT = bytes.maketrans("".join(COMPLEMENTS).encode(), "".join(COMPLEMENTS.values()).encode())
_AMBIGUOUS_AS_N = bytes(byte if byte in b"ACGTU" else ord("N") for byte in range(256))


class Encoding:
    """Every window is encoded afresh, so an edit may move any token's boundaries."""

    def __init__(self, tok: seqtok.Tokenizer, strand: str) -> None:
        self._tok, self._strand = tok, strand

    def __call__(self, bases: Ragged) -> Ragged:
        if self._strand == "-":
            bases = each_backwards(Texts.from_bytes(bases).translate(_COMPLEMENT))
        if self._tok.spec.kind == "mixed":  # which would take a run of such codes for a protein
            bases = Texts.from_bytes(bases).translate(_AMBIGUOUS_AS_N)
        texts = Texts.from_bytes(bases)
        return self._tok.encode_flat(texts, add_special_tokens=False, verbose=False)
