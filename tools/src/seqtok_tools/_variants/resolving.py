"""Checks a variant's changes against the wild type, and turns them into splices of its symbols."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqtok import InvalidInputError

from .._complement import COMPLEMENTS
from .names import STOP, Change
from .wild_type import WildType

_FORMS = {
    "protein": "is written for a protein, and the wild type has a nucleotide there.",
    "bases": "reads as written for nucleotides, and the wild type has an amino acid there. "
    "For a protein, write 'K2A', 'Lys2Ala', 'K2del' or 'K2delinsAG', with no chain's letter.",
}


class Splice(NamedTuple):
    """The symbols ``new`` take the place of the residues ``start:end``, counted from 0."""

    start: int
    end: int
    new: list[int]
    stops: bool = False
    """Whether ``end`` is the end of the protein, because the variant has a stop."""


class Misfit(InvalidInputError):
    """A name's letters are not the wild type's, so the numbering may be wrong."""


def resolve(wild: WildType, changes: list[Change], first: int) -> list[Splice]:
    """A variant's splices, in order. ``first`` is the number of the wild type's first residue."""
    splices = [_splice(wild, change, first) for change in changes]
    if len(splices) < 2:
        return splices
    splices.sort()
    for stop in [splice for splice in splices if splice.stops]:  # what follows it is never made
        splices = [splice for splice in splices if not stop.start < splice.start < stop.end]
    for before, after in pairwise(splices):
        if after.start < before.end or before[:2] == after[:2]:
            raise InvalidInputError(f"position {after.start + first} is changed twice.")
    return splices


def _splice(wild: WildType, change: Change, first: int) -> Splice:
    start, end, new = change.first - first, change.last - first + 1, change.new
    _check(wild, change, first)
    if end - start == 1 == len(new) and change.action == "replace" and new != STOP:
        return Splice(start, end, [wild.symbol_for(new, start, True)])

    chain_end = int(wild.chain_ends[wild.chain_ends.searchsorted(start, "right")])
    if end > chain_end:
        raise InvalidInputError("it reaches from one chain or element into the next.")
    own = wild.symbols[wild.places[start:end]].tolist()
    if change.action == "keep":
        return Splice(start, end, own)
    if change.action == "duplicate" and not wild.spec.aligned:
        return Splice(end, end, own)
    if change.action == "invert":
        new = "".join(COMPLEMENTS.get(base, base) for base in reversed(wild.letters[start:end]))
    if change.action == "insert":
        start = end = start + 1

    new, stop, _ = new.partition(STOP)
    if not stop:  # GT7G keeps its G
        while start < end and new and wild.plain(new[0]) == wild.letters[start]:
            start, new = start + 1, new[1:]
    if wild.spec.aligned:  # its columns stay, so a deletion leaves gaps
        end, stop = chain_end if stop else end, ""
        if len(new) > end - start or change.action == "duplicate":
            raise InvalidInputError("it inserts residues, for which the alignment has no columns.")
        new = new.ljust(end - start, "-")
    replaces = len(new) == end - start
    beside = range(start, end) if replaces else [change.first - first] * len(new)
    symbols = [
        wild.symbol_for(letter, at, replaces) for letter, at in zip(new, beside, strict=True)
    ]
    return Splice(start, chain_end if stop else end, symbols, bool(stop))


def _check(wild: WildType, change: Change, first: int) -> None:
    letters = wild.letters
    if change.first < first or change.last - first >= len(letters):
        if any(letter == STOP for _, letter in change.stated):
            raise InvalidInputError("it changes the stop, and what follows that is not known.")
        raise Misfit(f"the wild type runs from {first} to {first + len(letters) - 1}.")
    if change.family and wild.family_at(change.first - first) not in (change.family, None):
        raise InvalidInputError(f"it {_FORMS[change.family]}")
    for number, letter in change.stated:
        found = letters[number - first]
        if found == letter or found == wild.plain(letter):
            continue
        if (found, letter.upper()) != ("T", "U") or wild.family_at(number - first) != "bases":
            raise Misfit(f"the wild type has {found} at {number}, not {letter}.")


def claims_of(wild: WildType, changes: Iterable[Change]) -> set[tuple[int, str]]:
    """The letters that some changes state, by number."""
    stated = {claim for change in changes for claim in change.stated}
    return {(number, wild.plain(letter)) for number, letter in stated if letter != STOP}


def fitting_first(wild: WildType, claims: set[tuple[int, str]]) -> int | None:
    """The one number for the first residue with which every claim holds, if there is just one."""
    if not claims:
        return None
    letters = np.array(list(wild.letters))
    fitting = min(claims)[0] - np.arange(len(letters))
    for number, letter in claims:
        fitting = fitting[(fitting <= number) & (number - fitting < len(letters))]
        fitting = fitting[letters[number - fitting] == letter]
    return int(fitting[0]) if len(fitting) == 1 else None
