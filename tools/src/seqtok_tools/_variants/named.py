"""`variants` and `saturation`: the variants of one sequence, by name."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from numbers import Real
from typing import Any, Literal

import numpy as np

import seqtok
from seqtok import InvalidInputError, OptionError

from .._model.running import Batcher
from .._positions import Array
from .._tokenizers import AnyTokenizer, as_tokenizer
from .edits import Pairs
from .mutants import Mutants
from .names import Change, parse
from .resolving import Misfit, Splice, claims_of, fitting_first, resolve
from .scan import Variants
from .wild_type import WildType, wild_type_of

_ENOUGH_CLAIMS = 10
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


class _Named:
    """The `Edits` of a list of names. ``faults`` says, by index, why some were left out."""

    def __init__(self, wild: WildType, names: list[Any], first: int, body: int) -> None:
        self.faults: dict[int, str] = {}
        splices = self._resolved(wild, names, first)
        self._mutants = Mutants(wild, [*splices.values()], body)
        indices, unbuilt = np.array([*splices], np.int64), self._mutants.faults()
        if unbuilt:
            self.faults |= {indices.item(at): problem for at, problem in unbuilt.items()}
            indices = np.delete(indices, [*unbuilt])
            self._mutants = Mutants(wild, [splices[index] for index in indices.tolist()], body)
        self.indices, self.names = indices, [names[index] for index in indices.tolist()]
        self.skipped = {str(names[index]): self.faults[index] for index in sorted(self.faults)}
        self.is_substitution, self.longest = self._mutants.is_substitution, self._mutants.longest

    def _resolved(self, wild: WildType, names: list[Any], first: int) -> dict[int, list[Splice]]:
        reads_protein = wild.has_amino_acids
        splices, misfits = {}, []
        for index, name in enumerate(names):
            try:
                splices[index] = resolve(wild, parse(name, reads_protein), first)
            except InvalidInputError as error:
                self.faults[index] = error.problem
                misfits += [index] * isinstance(error, Misfit)
        if not misfits:
            return splices

        claims = claims_of(wild, chain.from_iterable(_readable(names, reads_protein)))
        fitting = fitting_first(wild, claims)
        hint = "" if fitting is None else f" All the variants fit with first={fitting}."
        self.faults |= {index: self.faults[index] + hint for index in misfits}
        if _is_another_numbering(wild, claims, first):
            problem = "most of the variants do not fit the wild type, so it may fit by chance."
            self.faults |= dict.fromkeys(splices, problem + hint)
            return {}
        return splices

    def pairs(self, chosen: Array) -> Pairs:
        return self._mutants.pairs(chosen)

    def residues(self) -> tuple[Array, Array]:
        return self._mutants.residues()


def _readable(names: list[Any], reads_protein: bool) -> Iterable[list[Change]]:
    for name in names:
        with suppress(InvalidInputError):
            yield parse(name, reads_protein)


def _is_another_numbering(wild: WildType, claims: set[tuple[int, str]], first: int) -> bool:
    """Whether most of the letters that are stated within the wild type are not its own."""
    inside = [(n - first, letter) for n, letter in claims if 0 <= n - first < len(wild.letters)]
    wrong = sum(wild.letters[at] != letter for at, letter in inside)
    return len(inside) >= _ENOUGH_CLAIMS and 2 * wrong > len(inside)


def _whole(name: str, value: Any) -> int:
    """A table's column of numbers is floats as soon as one is missing."""
    if not isinstance(value, Real) or value % 1:
        raise OptionError(f"{name} must be a whole number, not {value!r}.")
    return int(float(value))


def variants(
    tok: AnyTokenizer,
    wild_type: Any,
    variants: Iterable[str],
    first: int = 1,
    *,
    size: int | None = None,
    skip_invalid: bool = False,
    return_tensors: Literal["pt", "np"] = "pt",
    device: Any = None,
) -> Variants:
    """Check variants against their wild type, ready to be scored.

    wild_type: One sequence.
    variants: Names such as ``K2A``, ``p.Lys2del``, ``K2_T3insG``, ``7G>A`` or ``A40G:T41S``.
    first: The number of the wild type's first residue.
    size: The tokens in a variant's window, specials included. By default, the model's limit.
    skip_invalid: Set aside, in ``skipped``, the names that would be errors.
    return_tensors, device: The batches' type and place.
    """
    tok = as_tokenizer(tok)
    if not tok.spec.is_sequence:
        raise OptionError(f"{tok.spec.name} has no residues to substitute.")
    batcher = Batcher(tok, return_tensors, device)
    first = _whole("first", first)
    size = (tok.spec.max_length or sys.maxsize) if size is None else _whole("size", size)
    body = size - size % tok.spec.pad_multiple - tok.spec.single.size
    if body < 1:
        raise OptionError(f"size={size} leaves no room for the sequence.")
    names = [variants] if isinstance(variants, str) else list(variants)
    edits = _Named(wild_type_of(tok, wild_type), names, first, body)
    if edits.faults and not skip_invalid:
        index, problem = next(iter(edits.faults.items()))
        raise InvalidInputError(f"{names[index]!r}: {problem}", index=index)
    return Variants(batcher, edits)


def saturation(wild_type: Any, first: int = 1, *, alphabet: str | None = None) -> list[str]:
    """The name of every single substitution, by position and then in the alphabet's order.

    wild_type: One sequence.
    first: The number of its first residue.
    alphabet: The new letters. By default the four bases, if the wild type looks like DNA or RNA,
        and else the twenty amino acids.
    """
    text = getattr(wild_type, "sequence", getattr(wild_type, "seq", wild_type))
    is_text = hasattr(text, "upper")
    text = text.decode() if isinstance(text, bytes) else str(text)
    if not is_text or re.search(r"[^A-Za-z\s|*]|\*\s*[A-Za-z]", text):
        raise InvalidInputError(
            "saturation takes the letters of one sequence, and no tokens or gaps."
        )
    letters = "".join(filter(str.isalpha, text)).upper()
    if alphabet is None:
        bases = "ACGU" if "U" in letters and "T" not in letters else "ACGT"
        alphabet = bases if seqtok.sequences.guess_kind(letters) == "dna" else _AMINO_ACIDS
    return [
        f"{old}{number}{new}"
        for number, old in enumerate(letters, _whole("first", first))
        for new in alphabet.upper()
        if new != old
    ]
