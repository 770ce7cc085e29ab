"""Chooses a table's sequence column and its id column."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .block import FileError

_SEQUENCE_NAME = re.compile(
    r"(.*[ _.-])?(aa|nt|dna|rna)?(seq|sequence|sequenz|peptide|translation|protein|dna|rna)s?",
    re.IGNORECASE,
)
_ID_NAMES = ("id", "identifier", "accession", "entry", "seq_id", "sequence_id", "name", "header")
_LETTERS = re.compile(r"[A-Za-z*.#|<>+\s-]+")
_UNMISTAKABLE = re.compile(r"[A-Z*.|-]+|[acgtun]+|[A-Za-z*.#|<>+-]{20,}|([A-Z]{10}\s+)+[A-Z*]*")


def names_a_sequence(cell: str) -> bool:
    return len(cell) < 60 and bool(_SEQUENCE_NAME.fullmatch(cell.strip()))


def is_sequence(cell: str) -> bool:
    """Whether a cell is a sequence even with no column name to say so."""
    return bool(_UNMISTAKABLE.fullmatch(cell.strip()[:1000]))


def sequence_column(
    names: Sequence[str], columns: Sequence[Sequence[str]], wanted: str | None
) -> int:
    """Which column to read, given a sample of each."""
    lowered = [name.strip().lower() for name in names]
    if wanted is not None:
        found = [i for i, name in enumerate(names) if name == wanted]
        found = found or [i for i, name in enumerate(lowered) if name == wanted.strip().lower()]
        problem = f"{len(found)} columns are named {wanted!r}"
    else:
        found = [i for i, name in enumerate(lowered) if name in ("sequence", "seq")]
        if not found:
            found = [i for i, both in enumerate(zip(names, columns, strict=True)) if _fits(*both)]
        fitting = " and ".join(repr(names[i]) for i in found)
        problem = (
            f"{fitting} could each hold the sequences" if found else "no column holds sequences"
        )
    if len(found) != 1:
        listed = ", ".join(repr(name[:40]) for name in names[:30])
        raise FileError(f"{problem}. Pass column= one of: {listed}.")
    return found[0]


def _fits(name: str, sample: Sequence[str]) -> bool:
    cells = [cell[:1000] for cell in sample if cell.strip()]
    if name.strip().lower() in _ID_NAMES or not cells:
        return False
    if "seq" in name.lower() and names_a_sequence(name):
        return 2 * sum(bool(_LETTERS.fullmatch(cell)) for cell in cells) >= len(cells)
    return 10 * sum(map(is_sequence, cells)) >= 8 * len(cells) and max(map(len, cells)) > 1


def id_column(names: Sequence[str], sequences: int) -> int | None:
    lowered = [name.strip("# ").lower() if i != sequences else "" for i, name in enumerate(names)]
    exact = (lowered.index(name) for name in _ID_NAMES if name in lowered)
    loose = (i for i, name in enumerate(lowered) if name.endswith(("_id", " id")))
    return next(exact, next(loose, None))
