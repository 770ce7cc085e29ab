"""Turns sequences into a sample to train on, and the trained pipeline into a sequence model."""

from __future__ import annotations

import heapq
import string
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import length_hint
from random import Random
from typing import Any, NamedTuple

import seqtok

_PIECE = 1000  # a trainer takes far too long over a whole chromosome as one word
_MOST_LETTERS = 20_000_000  # a trainer holds them all, at up to 100 bytes each
_ALPHABETS = {"protein": "ACDEFGHIKLMNPQRSTVWY", "dna": "ACGT", "rna": "ACGU"}


class Sample(NamedTuple):
    kind: str
    pieces: list[str]

    @property
    def alphabet(self) -> str:
        """The residues that are tokens whether or not the sample has them."""
        return _ALPHABETS[self.kind]


def sample_of(sequences: Iterable[Any]) -> Sample:
    """Pieces of the sequences as the input rules read them: all, or a random choice that fits."""
    rest = iter(sequences)
    opening = _opening(rest)
    kind = _kind_of("".join(text[:100_000] for text in opening if isinstance(text, str)))
    kept: list[tuple[float, str]] = []
    letters, rng = 0, Random(0)
    for piece in _pieces(chain(opening, rest), kind):
        heapq.heappush(kept, (rng.random(), piece))
        letters += len(piece)
        while letters > _MOST_LETTERS:
            letters -= len(heapq.heappop(kept)[1])
    pieces = [piece for _, piece in kept]
    if not pieces:
        raise seqtok.InvalidInputError("There are no residues to train on.")
    # WordPiece has a letter inside words only if it has seen it there.
    letters_seen = sorted({*_ALPHABETS[kind], *chain.from_iterable(map(set, pieces))})
    return Sample(kind, pieces + [letter * 2 for letter in letters_seen])


def _opening(sequences: Iterator[Any]) -> list[Any]:
    """The first few, but only one chromosome."""
    opening, letters = [], 0
    for text in islice(sequences, 50):
        opening.append(text)
        if (letters := letters + length_hint(text)) > 10_000:
            break
    return opening


def _kind_of(letters: str) -> str:
    if seqtok.sequences.has_protein_letters(letters):
        return "protein"
    if not seqtok.sequences.is_mostly_bases(letters):
        return "protein"
    upper = letters.upper()
    return "rna" if "U" in upper and "T" not in upper else "dna"


def _pieces(sequences: Iterable[Any], kind: Any) -> Iterator[str]:
    twin = {"dna": "U", "rna": "T"}.get(kind, "")
    legal = string.ascii_uppercase if kind == "protein" else seqtok.NUCLEOTIDE_CODES + "X"
    tokens = [letter for letter in legal + "-." if letter != twin]
    spec = seqtok.Spec(
        name="letters", kind=kind, tokens=[*tokens, "<unk>"], specials={"unk": "<unk>"}
    )
    table, letters = seqtok.Table(spec), "".join(tokens).encode().ljust(256)
    for index, text in enumerate(sequences):
        if not isinstance(text, str):
            raise seqtok.InvalidInputError(f"{text!r:.60} is not text.", index=index)
        if kind == "protein" and seqtok.sequences.is_surely_dna(text[:_PIECE]):
            raise seqtok.InvalidInputError("this is DNA among proteins.", index=index)
        try:
            codes = table.one(text)
        except seqtok.InvalidInputError as error:
            error.index = index
            raise
        for at in range(0, len(codes), _PIECE):  # an unknown, such as an inner stop, is a space
            yield from codes[at : at + _PIECE].translate(letters).decode().split()


def spec_of(backend: Any, kind: str) -> seqtok.Spec:
    source = seqtok.Source(backend)
    return source.describe(
        name="subwords",
        kind=kind,
        plugins=["subwords"],
        pipeline=backend.to_str(),
        spellings={token: token[2:] for token in source.tokens if token.startswith("##")},
    )
