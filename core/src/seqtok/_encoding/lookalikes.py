"""Text that would read as a sequence, letter by letter, although it is something else."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import stringzilla as sz

from .._errors import InvalidInputError
from .._kinds import GAPS
from .._spec import BRACKETED
from .strings import USE_A_READER

TELLTALES = string.ascii_lowercase + GAPS
"""With whitespace, the symbols of which every lookalike has one."""

_CODES = (
    "Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val|"
    "Sec|Pyl|Asx|Glx|Xle|Xaa|Unk|Mse|Ter"
)
THREE_LETTER_CODES = dict(zip(_CODES.split("|"), "ARNDCQEGHILKMFPSTWYVUOBZJXXM*", strict=True))
"""IUPAC's, two that PDB files have, and the stop, each with its one letter."""
_WORD, _BETWEEN = rf"(?i:{_CODES})", r"[\s.,-]++"
_THREE_LETTER = re.compile(
    rf"(?:{_CODES}){{3}}|(?<![A-Za-z])(?:{_WORD}{_BETWEEN}){{2}}{_WORD}(?![A-Za-z])"
)
_FILE_NAME = re.compile(r"[^\W_]\.(fa|faa|fna|fasta|fq|fastq|a[23]m|csv|tsv|txt|gz)\s*\Z")
_PHOSPHO = re.compile("p(?=[STY])")
_GAP, _LOWER, _UPPER = re.compile(f"[{GAPS}]"), re.compile("[a-z]"), re.compile("[A-Z]")
_BRACKETED = re.compile(BRACKETED)

_SHORT_WORD = re.compile(r"\s*\S{2,12}\s+\S")
_KMER_SAMPLE = 1 << 12

_SEPARATORS = string.whitespace + GAPS + ","
_WIDE_SPACES = "\u00a0\u1680\u2009\u3000"  # every space outside ASCII starts as one of these
_SUSPECT = TELLTALES + _SEPARATORS + _WIDE_SPACES
# Each letter as its case. Any byte outside ASCII may be part of a no-break space.
_SHAPES = bytes(
    ord("A" if c.isupper() else "a" if c.islower() else " " if c in _SEPARATORS else "?")
    for c in map(chr, range(128))
).ljust(256, b" ")


def check_proteins(texts: Sequence[str]) -> None:
    """Refuse three-letter codes, A3M rows, ``pS`` and file names, whose case must not be folded."""
    buffer = getattr(texts, "buffer", None)
    if _may_hold_one("\0".join(texts) if buffer is None else buffer):
        refusals = (_refusal(text, index) for index, text in enumerate(texts))
        if found := list(filter(None, refusals)):
            raise InvalidInputError.first_of(found)


def is_three_letter(text: str) -> bool:
    """Whether a text has three or more three-letter codes in a row."""
    return bool(_THREE_LETTER.search(text))


def _may_hold_one(buffer: Any) -> bool:
    """Whether `_refusal` could object to any of the texts in a buffer. It is far quicker."""
    if isinstance(buffer, str) and not buffer.isascii():
        return True
    if not _has(buffer, _SUSPECT):
        return False
    lower, separated = (
        _has(buffer, string.ascii_lowercase),
        _has(buffer, _SEPARATORS + _WIDE_SPACES),
    )
    both_cases = lower and _has(buffer, string.ascii_uppercase)
    if not separated and not both_cases:
        return False
    if lower and _has(buffer, GAPS if both_cases else "."):
        return True
    if both_cases and any(sz.contains(buffer, "p" + letter) for letter in "STY"):
        return True
    shapes = sz.translate(buffer, _SHAPES)
    return any(sz.contains(shapes, shape) for shape in (" AAA ", " aaa ", " Aaa ", "AaaAaaAaa"))


def _has(buffer: Any, symbols: str) -> bool:
    return bool(sz.find_first_of(buffer, symbols) >= 0)


def _refusal(text: str, index: int) -> InvalidInputError | None:
    if "<" in text or "[" in text:
        text = _BRACKETED.sub(lambda token: "?" * len(token[0]), text)
    lower = _LOWER.search(text) if _UPPER.search(text) else None

    if found := _THREE_LETTER.search(text):
        problem = (
            "is written in three-letter codes. Pass plugins=['three-letter'], from seqtok-formats, "
            "to read them. If each letter is a residue, write them joined and in upper case."
        )
    elif found := _FILE_NAME.search(text, max(len(text) - 20, 0)):
        problem = f"ends as a file's name does. {USE_A_READER}"
    elif (found := lower) and _GAP.search(text):
        problem = (
            "is in lower case, in a sequence with gaps and both cases. In an A3M alignment that "
            "marks an insertion. For the alignment's columns, leave out the lower case. For the "
            "protein, leave out the gaps."
        )
    elif (found := lower) and not _LOWER.search(_PHOSPHO.sub("", text)):
        problem = (
            "may mark the next residue as phosphorylated, which has no token. Leave it out for "
            "the plain residue, or write 'P' if it is a proline."
        )
    else:
        return None
    symbol = found[0][:40]
    return InvalidInputError(
        f"{symbol!r} {problem}", index=index, position=found.start() + 1, symbol=symbol
    )


def kmer_size(text: str, least_evidence: int = 4) -> int | None:
    """``k``, if a text is overlapping k-mers with whitespace between them.

    Half of the neighbours must overlap, and by ``least_evidence`` letters in all. Special tokens
    may stand among them.
    """
    opening = text[:_KMER_SAMPLE].upper().split()
    words = opening[:-1] if len(text) > _KMER_SAMPLE else opening
    sizes = {len(word) for word in words if word[0] not in "<["}
    if len(words) < 2 or len(sizes) != 1 or (size := sizes.pop()) < 2:
        return None
    neighbours = [(a, b) for a, b in pairwise(words) if a[0] not in "<[" and b[0] not in "<["]
    overlaps = [a for a, b in neighbours if a[1:] == b[:-1]]
    # A run of one base overlaps itself however it is spaced, so it proves nothing.
    evidence = (size - 1) * sum(len(set(word)) > 1 for word in overlaps)
    return size if 2 * len(overlaps) >= len(neighbours) and evidence >= least_evidence else None


def check_bases(texts: Sequence[str]) -> None:
    """Refuse overlapping k-mers, which would repeat each base if their spaces were dropped."""
    buffer = getattr(texts, "buffer", None)
    if buffer is not None and not _has(buffer, string.whitespace):
        return
    errors = [
        InvalidInputError(
            f"this is cut into overlapping {size}-mers, which are not this model's tokens. Pass "
            "the sequence that they were cut from. If it is one already, write it without spaces.",
            index=index,
        )
        for index, text in enumerate(texts)
        if _SHORT_WORD.match(text) and (size := kmer_size(text))
    ]
    if errors:
        raise InvalidInputError.first_of(errors)
