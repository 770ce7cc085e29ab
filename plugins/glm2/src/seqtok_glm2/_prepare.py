"""Decides whether unmarked text is DNA or protein, and writes it as gLM2 reads it."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from typing import Any, SupportsBytes

import stringzilla as sz

import seqtok
from seqtok import sequences

MARKERS = ("<+>", "<->")
WAY_OUT = "Pass kind='protein' or kind='dna'"

_TOKEN = re.compile(f"({seqtok.BRACKETED})")
# Legal or not, these change nothing about which kind a text is.
_INERT = "*?!#" + string.digits + string.whitespace
_LOWER, _UPPER = bytes(range(256)).lower(), bytes(range(256)).upper()
_ONLY_BASES = bytes(_LOWER[byte] * (chr(byte) in sequences.BASES) for byte in range(256))
_GLANCE = 64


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


def _has(text: Any, letters: str) -> bool:
    return bool(sz.find_first_of(text, letters) >= 0)


def _has_only(text: Any, letters: str) -> bool:
    return bool(sz.find_first_not_of(text, letters) < 0)


class Preparer:
    """The preprocessor.

    ``kind`` is what every unmarked text is, or ``None`` to decide for each by its letters.
    ``doubtful`` is what the texts around it are, which settles those that could be either.
    """

    def __init__(self, kind: str | None, marker: str, doubtful: str | None) -> None:
        self._kind, self._marker, self._doubtful = kind, marker, doubtful
        self._protein_marker = marker if kind else ""

    def __call__(self, texts: Sequence[str]) -> Sequence[str]:
        """Each way gives what `_prepare` would. The first two do so for a whole batch at once."""
        if isinstance(texts, list):
            return self._one_by_one(texts)
        packed = seqtok.Texts.of(texts)
        if packed.gap or not packed.lengths.all():
            return self._one_by_one(texts)

        def closer_look() -> Sequence[str]:
            return self._all_alike(packed) or self._one_by_one(texts)

        may_be_dna = "protein" not in (self._kind, self._doubtful)
        if may_be_dna and _has_only(packed.buffer[:_GLANCE], sequences.BASES):
            return packed.rewrite(_ONLY_BASES, self._marker, otherwise=closer_look)
        return closer_look()

    def _one_by_one(self, texts: Sequence[str]) -> list[str]:
        prepared, errors = [], []
        for index, text in enumerate(texts):
            try:
                prepared.append(self._prepare(text))
            except seqtok.InvalidInputError as error:
                error.index = index
                errors.append(error)
        if errors:
            raise seqtok.InvalidInputError.first_of(errors)
        return prepared

    def _prepare(self, text: str) -> str:
        if not text or _is_marked(text):
            return text
        plain = _TOKEN.sub("", text) if "<" in text or "[" in text else text
        letters = plain if plain.isascii() else plain.encode(errors="replace")
        if not self._kind and not _has(letters, string.ascii_letters):
            return text
        kind = self._kind_of(letters)
        if kind == "dna":
            sequences.check_bases([text])
            return self._marker + _recase(text, _LOWER)
        sequences.check_proteins([text])
        if kind is None:
            raise seqtok.InvalidInputError(
                "every letter is a nucleotide code but under 90% are ACGTUN, so this could be DNA "
                f"or protein. {WAY_OUT}."
            )
        both_cases = _has(letters, string.ascii_lowercase) and _has(letters, string.ascii_uppercase)
        if both_cases and not self._kind:
            raise seqtok.InvalidInputError(
                "this has both cases and is not DNA. Put <+> or <-> before each upper-case protein "
                f"and each lower-case stretch of DNA. Or: {WAY_OUT.lower()}."
            )
        return self._protein_marker + _recase(text, _UPPER)

    def _kind_of(self, letters: Any) -> str | None:
        if self._kind:
            return self._kind
        if self._doubtful == "protein":
            return "dna" if sequences.is_surely_dna(letters) else "protein"
        if self._doubtful == "dna":
            is_masked_dna = _has(letters, "Xx") and not sequences.has_protein_letters(letters)
            return "dna" if is_masked_dna or sequences.is_mostly_bases(letters) else "protein"
        return sequences.guess_kind(letters)

    def _all_alike(self, texts: seqtok.Texts) -> Sequence[str] | None:
        """The result, where every text would be treated the same."""
        buffer = texts.buffer
        if _has_only(buffer, string.ascii_letters + _INERT) and self._all_dna(texts):
            sequences.check_bases(texts)
            return texts.rewrite(_LOWER, self._marker)
        for one_case in (string.ascii_uppercase, string.ascii_lowercase):
            if _has_only(buffer, one_case + _INERT) and self._all_protein(texts):
                sequences.check_proteins(texts)
                return texts.rewrite(_UPPER, self._protein_marker)
        heads = texts.heads(len(MARKERS[0])).view("S3")
        is_marked = (heads == MARKERS[0].encode()) | (heads == MARKERS[1].encode())
        return texts if is_marked.all() else None

    def _all_dna(self, texts: seqtok.Texts) -> bool:
        if self._kind:
            return self._kind == "dna"
        if not _has_only(texts.heads(1).data.cast("B"), string.ascii_letters):
            return False  # a text with no letters gets no marker
        if len(texts) == 1:
            return self._kind_of(texts.buffer) == "dna"
        if self._doubtful != "dna":
            return False
        only_bases = _has_only(texts.buffer, sequences.BASES + _INERT)
        return only_bases or all(self._kind_of(text) == "dna" for text in texts)

    def _all_protein(self, texts: seqtok.Texts) -> bool:
        if self._kind or self._doubtful == "dna":
            return self._kind == "protein"
        return all(self._kind_of(texts[i]) == "protein" for i in sequences.could_be_dna(texts))
