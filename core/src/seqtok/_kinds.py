"""The kinds of input that a `Spec` can name, each as the residues that it is written in."""

from __future__ import annotations

import string
from typing import Literal, NamedTuple

Kind = Literal["protein", "dna", "rna", "mixed", "letters", "names", "text"]
NUCLEOTIDE_CODES = "ACGTUNRYKMSWBDHV"
GAPS = "-."


class Residues(NamedTuple):
    """One family of residues."""

    noun: str
    legal: str
    """Symbols that are a residue even where the vocabulary lacks them."""
    standard: str
    unknown: str
    """How a residue is written when it is not known."""
    twins: str = ""
    """Two letters for one residue, of which a vocabulary needs only one."""
    has_stop: bool = False
    """Whether a ``*`` may follow the last residue."""


AMINO_ACIDS = Residues(
    "an amino acid", string.ascii_uppercase + GAPS, "ACDEFGHIKLMNPQRSTVWY", "X", has_stop=True
)
BASES = Residues("a nucleotide code", NUCLEOTIDE_CODES + "X" + GAPS, "ACGTU", "N", twins="TU")

# Where a kind has several families, case tells them apart.
KINDS: dict[str, tuple[Residues, ...]] = {
    "protein": (AMINO_ACIDS,),
    "dna": (BASES,),
    "rna": (BASES,),
    "mixed": (
        AMINO_ACIDS._replace(noun="an upper-case amino acid"),
        Residues("a lower-case nucleotide code", NUCLEOTIDE_CODES.lower(), "acgtu", "n", "tu"),
    ),
    "letters": (),
    "names": (),
    "text": (),
}
