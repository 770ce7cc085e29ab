"""Decides whether unmarked text is DNA or protein, and writes it as gLM2 reads it."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import SupportsBytes

import stringzilla as sz

import seqtok

MARKERS = ("<+>", "<->")

_TOKEN = re.compile(r"(<[\w|/+-]{1,32}>|\[\w{1,32}\])")
_BASES = "ACGTUNacgtun"
_CODES = seqtok.NUCLEOTIDE_CODES + seqtok.NUCLEOTIDE_CODES.lower()
_PROTEIN_ONLY = "".join(sorted(set(string.ascii_letters) - set(_CODES)))
_LOWER, _UPPER = bytes(range(256)).lower(), bytes(range(256)).upper()
_IS_BASE, _IS_CODE, _IS_PROTEIN_ONLY = (
    bytes(chr(byte) in letters for byte in range(256))
    for letters in (_BASES, _CODES, _PROTEIN_ONLY)
)
_PART = 1 << 18
_GLANCE = 24  # all but one protein in 20,000 shows a protein-only letter this early
WAY_OUT = "Pass kind='protein' or kind='dna'"


def marker_of(strand: str) -> str:
    if strand not in ("+", "-"):
        raise seqtok.OptionError(f"strand must be '+' or '-', not {strand!r}.")
    return f"<{strand}>"


def prepare_dna_sequence(seq: str | SupportsBytes, strand: str = "+") -> str:
    """Mark DNA or RNA and write it in lower case, with ``t`` for ``u``.

    Text that has a marker is left as it is. ``strand="-"`` does not reverse-complement.
    """
    marker = marker_of(strand)
    if not isinstance(seq, str):  # bytes, or a Biopython Seq
        seq = bytes(seq).decode()
    if _is_marked(seq):
        return seq
    return marker + _recase(seq, _LOWER.replace(b"u", b"t"))


def _is_marked(text: str) -> bool:
    return "<" in text and (MARKERS[0] in text or MARKERS[1] in text)


def _recase(text: str, table: bytes) -> str:
    """Translate the ASCII of a text, leaving its special tokens alone."""
    if "<" not in text and "[" not in text:
        return sz.translate(text, table) if text.isascii() else text.translate(table)
    parts = _TOKEN.split(text)
    parts[::2] = [part.translate(table) for part in parts[::2]]
    return "".join(parts)


def detect(text: str) -> str | None:
    """``"dna"`` or ``"protein"`` for unmarked text, or ``None`` if it has no letters."""
    if "<" in text or "[" in text:
        text = _TOKEN.sub("", text)
    return _detect_letters(text if text.isascii() else text.encode(errors="replace"))


def _detect_letters(text: str | bytes) -> str | None:
    if sz.find_first_of(text, _PROTEIN_ONLY) < 0:
        letters, bases = (sum(map(sz.bytesum, _flags(text, t))) for t in (_IS_CODE, _IS_BASE))
        if not letters:
            return None
        if 10 * bases >= 9 * letters:
            return "dna"
        if letters >= 10 and 10 * bases >= 6 * letters:
            raise seqtok.InvalidInputError(
                f"every letter is a nucleotide code but only {100 * bases // letters}% are "
                f"ACGTUN, so this could be DNA or protein. {WAY_OUT}."
            )
    if _has(text, string.ascii_lowercase) and _has(text, string.ascii_uppercase):
        raise seqtok.InvalidInputError(
            f"this has both cases and is not DNA. Put <+> or <-> before each upper-case protein "
            f"and each lower-case stretch of DNA. Or: {WAY_OUT.lower()}."
        )
    return "protein"


def _flags(text: str | bytes, table: bytes) -> Iterator[bytearray]:
    """ASCII text through a table, in parts that stay in cache."""
    scratch = bytearray(min(len(text), _PART))
    for at in range(0, len(text), _PART):
        del scratch[len(text) - at :]
        sz.translate(text, table, False, at, at + len(scratch), out=scratch)
        yield scratch


def _has(text: object, letters: str) -> bool:
    return bool(sz.find_first_of(text, letters) >= 0)


class Preparer:
    """The preprocessor. ``kind`` is ``None`` to decide for each text by its letters."""

    def __init__(self, kind: str | None, marker: str) -> None:
        self._kind, self._marker = kind, marker

    def __call__(self, texts: Sequence[str]) -> Sequence[str]:
        if not isinstance(texts, list):
            with suppress(seqtok.InvalidInputError):  # which is raised again below, with its index
                if whole := self._all_alike(seqtok.Texts.of(texts)):
                    return whole
        prepared = []
        try:
            for text in texts:
                prepared.append(self._prepare(text))
        except seqtok.InvalidInputError as error:
            error.index = len(prepared)
            raise
        return prepared

    def _prepare(self, text: str) -> str:
        kind = None if not text or _is_marked(text) else self._kind or detect(text)
        if kind is None:
            return text
        marker = self._marker if self._kind or kind == "dna" else ""
        return marker + _recase(text, _LOWER if kind == "dna" else _UPPER)

    def _all_alike(self, texts: seqtok.Texts) -> seqtok.Texts | None:
        """What `_prepare` would give, in one pass, where it would treat every text the same."""
        if not texts.lengths.all():
            return None
        kind, buffer = self._kind, texts.buffer
        could_be_dna = kind is None and sz.find_first_not_of(buffer, _BASES, 0, _GLANCE) < 0
        if could_be_dna and not any(0 in part for part in _flags(buffer, _IS_BASE)):
            return texts.rewrite(_LOWER, self._marker)
        unusual = _has(buffer, string.ascii_lowercase + "<[")
        if unusual and _has(buffer, "<["):
            return texts if _all_start_marked(texts) else None
        if kind is None and len(texts) > 1:
            return self._if_all_protein(texts, lower=unusual)
        kind = kind or _detect_letters(buffer)
        if kind == "dna":
            return texts.rewrite(_LOWER, self._marker)
        return texts.rewrite(_UPPER, self._marker if self._kind else "")

    def _if_all_protein(self, texts: seqtok.Texts, lower: bool) -> seqtok.Texts | None:
        if lower and _has(texts.buffer, string.ascii_uppercase):
            return None
        glance = sz.translate(texts.heads(_GLANCE).data.cast("B"), _IS_PROTEIN_ONLY)
        import numpy as np

        a, b, c = np.frombuffer(glance, np.uint64).reshape(-1, _GLANCE // 8).T
        if any(detect(texts[i]) != "protein" for i in ((a | b | c) == 0).nonzero()[0].tolist()):
            return None
        return texts.rewrite(_UPPER) if lower else texts


def _all_start_marked(texts: seqtok.Texts) -> bool:
    heads = texts.heads(3).view("S3")
    return bool(((heads == MARKERS[0].encode()) | (heads == MARKERS[1].encode())).all())
