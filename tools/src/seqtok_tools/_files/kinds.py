"""Fits what a file holds, protein or nucleotides, to what the model reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import seqtok
from seqtok import InvalidInputError, Texts, sequences

from .block import FileError

SAMPLE_RECORDS, SAMPLE_LETTERS = 100, 2000
_NOUNS = {"protein": "proteins", "dna": "nucleotides"}


def sample_of(inputs: Sequence[Any]) -> list[str]:
    """The starts of records from all over a block."""
    step = len(inputs) // SAMPLE_RECORDS + 1
    if not isinstance(inputs, Texts):
        return [text[:SAMPLE_LETTERS] for text in inputs[::step] if isinstance(text, str)]
    places = zip(inputs.starts[::step].tolist(), inputs.lengths[::step].tolist(), strict=True)
    parts = (inputs.buffer[start : start + min(size, SAMPLE_LETTERS)] for start, size in places)
    return [part if isinstance(part, str) else str(part, "utf-8", "replace") for part in parts]


def _model_kind(spec: seqtok.Spec) -> str | None:
    return {"protein": "protein", "dna": "dna", "rna": "dna"}.get(spec.kind)


def fit(
    tok: seqtok.Tokenizer, sample: list[str], any_kind: bool
) -> tuple[seqtok.Tokenizer, str | None]:
    """The tokenizer for a file that holds these sequences, and its kind if that settled any."""
    sample = [text for text in sample if "<" not in text and "|" not in text]  # only plain letters
    if not tok.spec.is_sequence or not any(symbol.isalpha() for text in sample for symbol in text):
        return tok, None
    if any(map(sequences.is_surely_protein, sample)):
        kind: str | None = "protein"
    elif any(map(sequences.is_surely_dna, sample)):
        kind = "dna"
    else:
        kind = sequences.guess_kind("".join(sample))
    if not any_kind:
        _refuse_wrong_file(tok.spec, sample, kind)
    try:
        settled = tok.for_file_of(kind)
    except InvalidInputError as error:
        raise FileError.at(error, None, None) from None
    return (tok, None) if settled is None else (settled, kind)


def _refuse_wrong_file(spec: seqtok.Spec, sample: list[str], kind: str | None) -> None:
    """A file that is of the other kind throughout is refused whole, and not record by record."""
    if _model_kind(spec) == "protein" and kind != "protein":
        # A few short peptides, such as CAT or NA, say nothing.
        if sum(map(len, sample)) >= 100 or (kind == "dna" and max(map(len, sample)) >= 10):
            raise FileError(_mismatch(spec, "dna"))
    elif _model_kind(spec) == "dna" and sequences.is_surely_protein("".join(sample)):
        raise FileError(_mismatch(spec, "protein"))


def of_the_other_kind(spec: seqtok.Spec, inputs: Sequence[Any]) -> list[InvalidInputError]:
    """An error for each record that is surely not what the model reads."""
    if _model_kind(spec) is None:
        return []
    texts = inputs if isinstance(inputs, Texts) else Texts.of([text or "" for text in inputs])
    if _model_kind(spec) == "protein":
        suspects = np.array(sequences.could_be_dna(texts), np.int64)
        long_enough = suspects[texts.lengths[suspects] >= 12].tolist()
        found, kind = [i for i in long_enough if sequences.is_surely_dna(_start(texts, i))], "dna"
    elif sequences.has_protein_letters(texts.buffer):
        starts = (_start(texts, i) for i in range(len(texts)))
        found = [i for i, t in enumerate(starts) if "|" not in t and sequences.is_surely_protein(t)]
        kind = "protein"
    else:
        return []
    return [InvalidInputError(_mismatch(spec, kind), index=index) for index in found]


def _start(texts: Texts, index: int) -> str:
    return sample_of(texts[index : index + 1])[0]


def _mismatch(spec: seqtok.Spec, found: str) -> str:
    wanted = _NOUNS[_model_kind(spec) or ""]
    return (
        f"this looks like {_NOUNS[found]}, and {spec.name} reads {wanted}. "
        "To insist, pass any_kind=True."
    )
