"""Which tokens hold each residue of a sequence, and what a substitution makes of them."""

from __future__ import annotations

from typing import Any

import numpy as np

import seqtok
from seqtok import InvalidInputError

from .arrays import Array


class WildType:
    """One encoded sequence, and which tokens each of its residues is written in."""

    def __init__(self, tok: seqtok.Tokenizer, text: Any) -> None:
        self.spec = spec = tok.spec
        rows = tok.encode_flat(text, add_special_tokens=False, verbose=False)
        if len(rows) != 1:
            raise InvalidInputError("The wild type must be one sequence.")
        self.ids = rows.ids
        spec.widths_of(self.ids)  # which refuses a token that leaves the numbering unknown
        self.homes: list[list[tuple[int, int]]] = []  # (token, place in it) for each residue
        self.letters: list[str] = []
        special, run = set(spec.special_tokens), 0
        for at, i in enumerate(self.ids.tolist()):
            token, width = spec.tokens[i], int(spec.widths[i])
            shared = min(run, 1) * (width - 1) if spec.overlapping and width else 0
            first, run = len(self.homes) - shared, run + 1 if width else 0
            self.homes += [[] for _ in range(width - shared)]
            self.letters += "?" * (width - shared)
            for place in range(width * (token not in special)):
                self.homes[first + place].append((at, place))
                self.letters[first + place] = self.plain(spec.spell(token)[place])
        if (
            isinstance(text, str)
            and spec.k == 1
            and (spec.aliases or "?" in self.letters)
            and len(spec.residues) < 2
        ):
            self._as_typed(tok, text)
        self._ids_by_spelling = {spec.spell(token): i for token, i in spec.vocab.items()}
        self._ids_by_spelling |= {alias: spec.vocab[token] for alias, token in spec.aliases.items()}

    def _as_typed(self, tok: seqtok.Tokenizer, text: str) -> None:
        """Take the letters from the text, where tokens such as ``<unk>`` do not show them."""
        starts, tokens = tok.spans(text)[0], self.spec.widths[self.ids].nonzero()[0].tolist()
        self.homes = [[(at, 0)] for at in tokens]
        self.letters = [self.plain(text[starts[at]]) for at in tokens]

    def plain(self, letter: str) -> str:
        """A letter in upper case, and with T for U among nucleotides."""
        return (
            letter.upper().replace("U", "T") if self.spec.kind in ("dna", "rna") else letter.upper()
        )

    def rewritten(self, i: int, place: int, letter: str) -> int | None:
        """The id of token ``i`` with one letter changed, if the model has it."""
        old = self.spec.spell(self.spec.tokens[i])
        if i == self.spec.id_of("unk"):
            old = self.spec.unknown_as or "X"
        letter = self.plain(letter)
        nucleotide = self.spec.kind in ("dna", "rna") or old[place].islower()
        for form in "TU" if nucleotide and letter in "TU" else letter:
            new = old[:place] + (form.lower() if old[place].islower() else form) + old[place + 1 :]
            if new in self._ids_by_spelling:
                return self._ids_by_spelling[new]
        return None


def encoded_afresh(
    tok: seqtok.Tokenizer, wild: Array, count: int, changed: dict[tuple[int, int], str]
) -> seqtok.Ragged:
    """The mutants' rows, where a new letter can change how its neighbours are cut."""
    texts = [tok.decode(wild, skip_special_tokens=True)] * count
    for (variant, at), letter in changed.items():
        if not letter.isalpha():
            raise InvalidInputError(f"{tok.spec.name} has no residue {letter!r}.", index=variant)
        texts[variant] = texts[variant][:at] + letter + texts[variant][at + 1 :]
    return tok.encode_flat(texts, add_special_tokens=False, verbose=False)


def edits_between(
    wild: WildType, mutants: seqtok.Ragged, changed: dict[tuple[int, int], str]
) -> tuple[dict[tuple[int, int], int], list[int]]:
    """The new id of each (variant, token), and the variants that are cut in other places."""
    widths = wild.spec.widths
    cuts = widths[wild.ids]
    moved = {i for i, row in enumerate(mutants) if not np.array_equal(widths[row], cuts)}
    places = ((i, token) for i, at in changed if i not in moved for token, _ in wild.homes[at])
    return {(i, token): int(mutants[i][token]) for i, token in places}, sorted(moved)
