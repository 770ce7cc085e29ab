"""The other strand: each nucleotide code's partner, and rows read backwards."""

from __future__ import annotations

from seqtok import Ragged

_CODES, _PARTNERS = "ACGTURYKMBVDHSWNX-.", "TGCAAYRMKVBHDSWNX-."
COMPLEMENTS = dict(zip(_CODES + _CODES.lower(), _PARTNERS + _PARTNERS.lower(), strict=True))


def each_backwards(rows: Ragged) -> Ragged:
    """The same rows in the same order, each from its end to its start."""
    return Ragged.gather(rows.ids[::-1], len(rows.ids) - rows.offsets[1:], rows.lengths)
