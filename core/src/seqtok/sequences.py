"""Judges what a text is, for plugins and tools that must not guess differently from the core."""

from ._encoding.composition import (
    BASES,
    could_be_dna,
    guess_kind,
    has_protein_letters,
    is_mostly_bases,
    is_surely_dna,
    is_surely_protein,
)
from ._encoding.lookalikes import (
    THREE_LETTER_CODES,
    check_bases,
    check_proteins,
    is_three_letter,
    kmer_size,
)

__all__ = [
    "BASES",
    "THREE_LETTER_CODES",
    "check_bases",
    "check_proteins",
    "could_be_dna",
    "guess_kind",
    "has_protein_letters",
    "is_mostly_bases",
    "is_surely_dna",
    "is_surely_protein",
    "is_three_letter",
    "kmer_size",
]
