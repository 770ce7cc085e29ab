"""Tells DNA from protein by its letters. This is the one place that does."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import stringzilla as sz

from .._kinds import NUCLEOTIDE_CODES


def _both_cases(letters: str) -> str:
    return letters + letters.lower()


BASES = _both_cases("ACGTUN")
"""The letters that nearly all DNA and RNA is written in."""
_PROTEIN_ONLY = _both_cases("".join(sorted({*string.ascii_uppercase} - {*NUCLEOTIDE_CODES})))
_PROTEIN_FOR_SURE = _PROTEIN_ONLY.replace("X", "").replace("x", "")  # X also masks DNA
_EACH_BASE = tuple(map(_both_cases, ("A", "C", "G", "TU")))
_IS_LETTER, _IS_BASE, _IS_PROTEIN_ONLY = (
    bytes(chr(byte) in letters for byte in range(256))
    for letters in (string.ascii_letters, BASES, _PROTEIN_ONLY)
)
_IN_CACHE = 1 << 18
_GLANCE = 24  # all but one protein in 20,000 shows a protein-only letter this early


def _raw(text: Any) -> Any:
    return text.encode(errors="replace") if isinstance(text, str) and not text.isascii() else text


def _has(raw: Any, letters: str) -> bool:
    return bool(sz.find_first_of(raw, letters) >= 0)


def _count(raw: Any, table: bytes) -> int:
    parts = (raw[at : at + _IN_CACHE] for at in range(0, len(raw), _IN_CACHE))
    return sum(sz.bytesum(sz.translate(part, table)) for part in parts)


def _letters_and_bases(raw: Any) -> tuple[int, int]:
    if sz.find_first_not_of(raw, BASES) < 0:
        return len(raw), len(raw)
    return _count(raw, _IS_LETTER), _count(raw, _IS_BASE)


def guess_kind(text: Any) -> str | None:
    """``"dna"`` or ``"protein"``, whichever is likelier, or ``None`` if the letters fit both.

    It is DNA if all its letters are nucleotide codes, and 90% are ``ACGTUN``. It is ``None`` if
    ten or more are all nucleotide codes, and 60% to 90% are ``ACGTUN``.
    """
    raw = _raw(text)
    if _has(raw, _PROTEIN_ONLY):
        return "protein"
    letters, bases = _letters_and_bases(raw)
    if 10 * bases >= 9 * letters:
        return "dna"
    return None if letters >= 10 and 10 * bases >= 6 * letters else "protein"


def is_surely_dna(text: Any) -> bool:
    """Whether it has all four bases, in 12 letters that are all ``ACGTUN`` or 50 that are 90%."""
    raw = _raw(text)
    if len(raw) < 12 or not all(_has(raw, base) for base in _EACH_BASE):
        return False
    letters, bases = _letters_and_bases(raw)
    return bases == letters >= 12 or (letters >= 50 and 10 * bases >= 9 * letters)


def has_protein_letters(text: Any) -> bool:
    """Whether it has a letter that no DNA has."""
    return _has(_raw(text), _PROTEIN_FOR_SURE)


def is_mostly_bases(text: Any) -> bool:
    """Whether at least 60% of its letters are ``ACGTUN``."""
    letters, bases = _letters_and_bases(_raw(text))
    return 10 * bases >= 6 * letters


def is_surely_protein(text: Any) -> bool:
    """Whether it has a letter that only proteins have, and under 60% are ``ACGTUN``."""
    return has_protein_letters(text) and not is_mostly_bases(text)


def could_be_dna(texts: Sequence[str]) -> list[int]:
    """The indices of the texts whose first letters do not show them to be proteins.

    It takes a glance at a whole batch, so that only a few texts need a closer look.
    """
    import numpy as np

    from .._arrays.texts import Texts

    flags = sz.translate(Texts.of(texts).heads(_GLANCE).data.cast("B"), _IS_PROTEIN_ONLY)
    a, b, c = np.frombuffer(flags, np.uint64).reshape(-1, _GLANCE // 8).T
    return ((a | b | c) == 0).nonzero()[0].tolist()  # type: ignore[no-any-return]
