"""Judges from its first records whether a file is protein or nucleotide, and fits it to a model."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import stringzilla as sz

import seqtok
from seqtok import Texts

from .block import FileError

_CODES = seqtok.NUCLEOTIDE_CODES + "X"
_PROTEIN_ONLY = "".join(sorted(set(string.ascii_uppercase) - set(_CODES)))
SAMPLE_RECORDS, SAMPLE_LETTERS = 100, 2000


def _count(text: str, letters: str) -> int:
    table = bytearray(256)
    for byte in (letters + letters.lower()).encode():
        table[byte] = 1
    return int(sz.bytesum(sz.translate(text.encode(errors="replace"), bytes(table))))


def fit(
    tok: seqtok.Tokenizer, sample: list[str], any_kind: bool
) -> tuple[seqtok.Tokenizer, str | None]:
    """The tokenizer for a file that holds these sequences, and the kind if that was settled."""
    text = "".join(sample)
    letters = _count(text, string.ascii_uppercase)
    if not letters or not tok.spec.is_sequence or any(mark in text for mark in tok.spec.markers):
        return tok, None
    bases, foreign = _count(text, "ACGTUN") / letters, _count(text, _PROTEIN_ONLY) / letters
    kind = "protein" if bases < 0.6 or foreign > 0.02 else "dna" if bases >= 0.9 else None
    if tok.spec.kind == "mixed":
        if kind == "protein" and any(t != t.upper() and t != t.lower() for t in sample):
            return tok, None  # two cases may be two kinds, which the tokenizer must be told
        try:
            settled = tok.for_file_of(kind)
        except seqtok.InvalidInputError as error:
            raise FileError.at(error, None, None) from None
        return (tok, None) if settled is None else (settled, kind)
    # A few short peptides, such as CAT or NA, say nothing.
    telling = letters >= 100 or (kind == "dna" and max(map(len, sample)) >= 10)
    if not any_kind and tok.spec.kind == "protein" and kind != "protein" and telling:
        raise _mismatch("nucleotides", tok, "proteins")
    if not any_kind and tok.spec.kind in ("dna", "rna") and kind == "protein" and foreign > 0.1:
        raise _mismatch("proteins", tok, "nucleotides")
    return tok, None


def sample_of(inputs: Sequence[Any]) -> list[str]:
    """The starts of records from all over a block."""
    picks = range(0, len(inputs), len(inputs) // SAMPLE_RECORDS + 1)
    if not isinstance(inputs, Texts):
        return [inputs[i][:SAMPLE_LETTERS] for i in picks if isinstance(inputs[i], str)]
    places = zip(
        inputs.starts[:: picks.step].tolist(), inputs.lengths[:: picks.step].tolist(), strict=True
    )
    parts = (inputs.buffer[start : start + min(size, SAMPLE_LETTERS)] for start, size in places)
    return [part if isinstance(part, str) else str(part, "utf-8", "replace") for part in parts]


def _mismatch(found: str, tok: seqtok.Tokenizer, wanted: str) -> FileError:
    return FileError(
        f"this looks like {found}, and {tok.name} reads {wanted}. To insist, pass any_kind=True."
    )
