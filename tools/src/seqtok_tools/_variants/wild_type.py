"""A wild type as symbols that can be spliced, and the way from symbols to ids."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged, Texts

from .._positions import Array, ResidueMap, prepared_texts, refuse_trimmed_starts
from .names import Family

_HIDDEN = "?"


class WildType:
    """Residue ``i`` is ``letters[i]``, and is written as ``symbols[places[i]]``.

    Token ``t`` is written as the symbols from ``token_starts[t]`` to ``token_ends[t]``.
    """

    letters: str
    symbols: Array
    places: Array
    token_starts: Array
    token_ends: Array

    def __init__(self, tok: seqtok.Tokenizer, text: str, positions: ResidueMap) -> None:
        self.tok, self.spec, self.positions = tok, tok.spec, positions
        self._read(text)

    def _read(self, text: str) -> None:
        raise NotImplementedError

    def symbol_for(self, letter: str, beside: int, replaces: bool) -> int:
        """How a new residue is written beside residue ``beside``, or in its place."""
        raise NotImplementedError

    def windows(self, starts: Array, ends: Array) -> Ragged:
        """The symbols of these runs of tokens. A row's last symbol is its last token's."""
        raise NotImplementedError

    def encode(self, rows: Ragged) -> Ragged:
        """The ids of rows of symbols."""
        raise NotImplementedError

    def plain(self, letters: str) -> str:
        """In upper case, and with T for U among nucleotides."""
        upper = letters.upper()
        return upper.replace("U", "T") if self.spec.kind in ("dna", "rna") else upper

    def family_at(self, residue: int) -> Family | None:
        if self.spec.kind == "mixed":
            token = self.spec.tokens[self.symbols[self.places[residue]]]
            return (
                None if token in self.spec.structural else "bases" if token.islower() else "protein"
            )
        return "protein" if self.spec.kind == "protein" else "bases" if self.spec.residues else None

    @property
    def has_amino_acids(self) -> bool:
        """Or letters of no known kind, which may be."""
        return any(self.family_at(residue) != "bases" for residue in range(len(self.letters)))

    @cached_property
    def chain_ends(self) -> Array:
        """The residues that follow a marker or a chain break, and then the sequence's end."""
        breaks = (np.diff(self.places) > 1).nonzero()[0] + 1
        return np.append(breaks, len(self.letters))

    def _lacks(self, letter: str) -> InvalidInputError:
        return InvalidInputError(f"{self.spec.name} has no token with {letter!r} there.")


class _AsIds(WildType):
    """Where each residue is a token, editing the ids gives what encoding the edited text would."""

    def _read(self, text: str) -> None:
        spec = self.spec
        self.symbols, self.places = self.positions.rows.ids, self.positions.widths.nonzero()[0]
        self.token_starts = np.arange(len(self.symbols))
        self.token_ends = self.token_starts + 1
        self._ids = self.symbols[self.places].tolist()
        letters = "".join(map(cache(self._letter_of), self._ids))
        if (spec.aliases or _HIDDEN in letters) and len(spec.residues) == 1:
            starts = self.tok.spans(text)[0][self.places]  # the text shows what <unk> hides
            letters = "".join(text[start] for start in starts.tolist())
        self.letters = self.plain(letters)
        self._known: dict[tuple[str, int, bool], int] = {}

    def _letter_of(self, i: int) -> str:
        token = self.spec.tokens[i]
        spelt = self.spec.spell(token)
        is_residue = len(spelt) == 1 or bool(self.spec.residues)
        return spelt[0] if is_residue and token not in self.spec.structural else _HIDDEN

    @cached_property
    def _ids_by_spelling(self) -> dict[str, int]:
        spec = self.spec
        spelt = {spec.spell(token): i for token, i in spec.vocab.items()}
        return spelt | {alias: spec.vocab[token] for alias, token in spec.aliases.items()}

    def symbol_for(self, letter: str, beside: int, replaces: bool) -> int:
        key = letter, self._ids[beside], replaces
        if key not in self._known:
            self._known[key] = self._id_for(*key)
        return self._known[key]

    def _id_for(self, letter: str, beside: int, replaces: bool) -> int:
        """It has its neighbour's case, and keeps whatever else the token that it replaces shows."""
        spec, letter = self.spec, self.plain(letter)
        old = spec.spell(spec.tokens[beside])
        if self._letter_of(beside) == _HIDDEN:
            old = spec.unknown_as or ("X" if "A" in self._ids_by_spelling else "x")
        rest = old[1:] if replaces else (spec.unknown_as or "")[1:]
        is_base = spec.kind in ("dna", "rna") or (spec.kind == "mixed" and old.islower())
        forms = "TU" if is_base and letter in "TU" else letter
        for form in forms.lower() if old[0].islower() else forms:
            is_residue = spec.family_of(form) or not spec.residues
            if is_residue and form + rest in self._ids_by_spelling:
                return self._ids_by_spelling[form + rest]
        raise self._lacks(letter)

    def windows(self, starts: Array, ends: Array) -> Ragged:
        return self.tok.collate_flat(
            self.positions.rows,
            pieces=(starts * 0, starts, ends),
            add_special_tokens=False,
            verbose=False,
        )

    def encode(self, rows: Ragged) -> Ragged:
        return rows


class _AsText(WildType):
    """Where a token has several residues, a change can move its neighbours' boundaries."""

    def _read(self, text: str) -> None:
        spec, positions = self.spec, self.positions
        spans = list(zip(*(edges.tolist() for edges in self.tok.spans(text)), strict=True))
        written, places, ends, sizes = bytearray(), list[int](), [], []
        columns = positions.rows.ids, positions.widths, positions.advances
        for (start, end), i, width, advance in zip(
            spans, *map(np.ndarray.tolist, columns), strict=True
        ):
            if width:
                letters = self._letters_of(spec.tokens[i], text[start:end], width)
                places += range(len(written), len(written) + advance)
                new = letters[width - advance :].encode()
            else:  # a line end is left out, as the encoder puts it where it belongs
                new = spec.spell(spec.tokens[i]).strip().encode()
            written += new
            ends.append(len(written))
            sizes.append(width or len(new))
        self.token_ends = np.array(ends, np.int64)
        self.token_starts = self.token_ends - sizes
        if spans:  # bases that were trimmed, which an indel can bring in
            written += "".join(filter(str.isalpha, text[spans[-1][1] :])).encode()
            self.token_ends[-1] = len(written)
        self.symbols, self.places = np.frombuffer(written, np.uint8), np.array(places, np.int64)
        self.letters = self.plain(self.symbols[self.places].tobytes().decode())

    def _letters_of(self, token: str, typed: str, width: int) -> str:
        spec = self.spec
        if token not in spec.structural and token not in spec.unsized:
            return spec.spell(token)
        letters = "".join(typed.split())
        if len(letters) != width or not letters.isascii():
            raise InvalidInputError(f"The wild type must be letters, and has {typed!r}.")
        return letters

    @cached_property
    def _alphabet(self) -> set[str]:
        spec = self.spec
        ordinary = (token for token in spec.tokens if token not in spec.structural)
        return set(filter(spec.family_of, set(self.plain("".join(map(spec.spell, ordinary))))))

    def symbol_for(self, letter: str, beside: int, replaces: bool) -> int:
        if self.plain(letter) not in self._alphabet:
            raise self._lacks(letter)
        return ord(letter.upper())

    def windows(self, starts: Array, ends: Array) -> Ragged:
        first, last = self.token_starts[starts], self.token_ends[ends - 1]
        return Ragged.gather(self.symbols, first, last - first)

    def encode(self, rows: Ragged) -> Ragged:
        return self.tok.encode_flat(Texts.from_bytes(rows), add_special_tokens=False, verbose=False)


def wild_type_of(tok: seqtok.Tokenizer, given: Any) -> WildType:
    refuse_trimmed_starts(tok.spec)
    rows = tok.encode_flat(given, add_special_tokens=False, verbose=False)
    if len(rows) != 1 or not tok.spec.widths[rows.ids].any():
        raise InvalidInputError("The wild type must be one sequence, and not an empty one.")
    (text,) = prepared_texts(tok, given, 1)
    kind = _AsIds if tok.spec.k == 1 else _AsText
    return kind(tok, text, ResidueMap.of_texts(tok, [text], rows))
