"""Chooses a table's sequence column and its id column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from statistics import median

from ..block import FileError
from ..missing import MISSING

_PREFIX = r"(.*[ _.-])?"
_PLAIN_NAME = re.compile(
    _PREFIX + r"(aa|nt|dna|rna)?(seq|sequence|sequenz|peptide|epitope|translation)s?", re.I
)
# A column of this name may as well hold names: of a protein, say.
_LOOSE_NAME = re.compile(_PREFIX + r"(protein|dna|rna|aa|nt)s?", re.I)
_ID_NAMES = ("id", "identifier", "accession", "entry", "seq_id", "sequence_id", "name", "header")
_LETTERS = re.compile(r"[A-Za-z*.#|<>\[\]+:/\s-]*")
_FLAGS = {"true", "false", "yes", "no"}


def names_sequences(cell: str) -> bool:
    name = cell.strip()
    return len(name) < 60 and any(form.fullmatch(name) for form in (_PLAIN_NAME, _LOOSE_NAME))


def names_ids(cell: str) -> bool:
    name = cell.strip("# ").lower()
    return name in _ID_NAMES or name.endswith(("_id", " id"))


def could_be_sequence(cell: str) -> bool:
    """In any letter case or spacing."""
    start = cell[:1000].strip()
    is_letters = bool(_LETTERS.fullmatch(start) and re.search("[A-Za-z]", start))
    return is_letters and start.lower() not in _FLAGS


def _filled(sample: Sequence[str]) -> list[str]:
    return [cell for cell in (cell[:1000].strip() for cell in sample) if cell not in ("", *MISSING)]


def _could_hold_sequences(sample: Sequence[str]) -> bool:
    cells = _filled(sample)
    return 2 * sum(map(could_be_sequence, cells)) > len(cells) and max(map(len, cells)) > 1


def _usual_length(sample: Sequence[str]) -> float:
    """Of a column's cells, counting as empty those that read as words."""
    cells = _filled(sample)
    return median(len(cell) * (not cell.istitle() and " " not in cell) for cell in cells)


def sequence_column(
    names: Sequence[str], columns: Sequence[Sequence[str]], wanted: str | None, free_text: bool
) -> int:
    """Which column to read, given a sample of each."""
    lowered = [name.strip().lower() for name in names]
    if wanted is not None:
        found = _named(names, wanted)
        problem = f"{len(found)} columns are named {wanted!r}"
    else:
        usual = ("sequence", "seq", "text") if free_text else ("sequence", "seq")
        found = [i for i, name in enumerate(lowered) if name in usual] or _likeliest(names, columns)
        fitting = " and ".join(_label(names, i) for i in found)
        problem = (
            f"{fitting} could each hold the sequences" if found else "no column holds sequences"
        )
    if len(found) != 1:
        raise FileError(f"{problem}. Pass column= one of: {_listed(names)}.")
    return found[0]


def kept_column(names: Sequence[str], wanted: str) -> int:
    if not any(names):
        raise FileError(f"it has no header, so no column is named {wanted!r}.")
    found = _named(names, wanted)
    if len(found) != 1:
        how_many = f"{len(found)} columns are" if found else "no column is"
        raise FileError(f"{how_many} named {wanted!r}. Pass keep= one of: {_listed(names)}.")
    return found[0]


def _named(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of exactly that name or, failing those, of that name in any letter case."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    loosely = wanted.strip().lower()
    return exact or [i for i, name in enumerate(names) if name.strip().lower() == loosely]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(_label(names, i) for i in range(min(len(names), 30)))


def _label(names: Sequence[str], column: int) -> str:
    return repr(names[column][:40])


def _likeliest(names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns that could hold sequences, or those among them whose name says that they do."""
    possible = [
        i
        for i, name in enumerate(names)
        if not names_ids(name) and _could_hold_sequences(columns[i])
    ]
    if plain := [i for i in possible if _PLAIN_NAME.fullmatch(names[i].strip())]:
        return plain
    longest = max((_usual_length(columns[i]) for i in possible), default=0)
    loose = [i for i in possible if _LOOSE_NAME.fullmatch(names[i].strip())]
    if len(loose) == 1 and _usual_length(columns[loose[0]]) >= max(longest, 8):
        return loose
    only_words = len(possible) == 1 and all(map(_is_a_word, _filled(columns[possible[0]])))
    return [] if only_words else possible


def _is_a_word(cell: str) -> bool:
    """As in ``Homo sapiens``. Three-letter codes have more capitals."""
    return cell[0].isupper() and cell[1:].islower()


def id_column(names: Sequence[str], sequences: int) -> int | None:
    lowered = [name.strip("# ").lower() if i != sequences else "" for i, name in enumerate(names)]
    exact = (lowered.index(name) for name in _ID_NAMES if name in lowered)
    loose = (i for i, name in enumerate(lowered) if names_ids(name))
    return next(exact, next(loose, None))
