"""The three ways to score variants: which inputs each needs, and what it reads from the logits."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

import seqtok
from seqtok import InvalidInputError, Ragged

from .._model.arrays import at_least_single, like, rows_of
from .._positions import Array, ResidueMap
from .edits import Edits, Pairs, sections
from .inputs import Inputs, origins_of
from .logits import alike_ids, as_doubles, log_sum, normalisers

_OTHERS = (
    "Score it with method='pseudo' or, under a causal model, method='causal'. "
    "To leave such variants out, run scan.select(scan.maskable)."
)


class Ran(NamedTuple):
    """Some inputs, their ids as the model had them, and its logits."""

    numbers: Array
    ids: Any
    logits: Any
    first_columns: Array
    """Of each row's own tokens."""


class Method(Protocol):
    inputs: Inputs
    pads_right: bool
    """Whether the model is causal, so that padding on the right is hidden from it."""

    def read(self, ran: Ran) -> None:
        """Keep what is needed of one batch's logits."""

    def scores(self) -> Array: ...


class Terms(NamedTuple):
    """Log-probabilities to add up: that of ``ids`` at ``tokens`` of ``inputs``, into ``sums``."""

    inputs: Array
    tokens: Array
    ids: Array
    sums: Array

    @classmethod
    def joined(cls, parts: list[Terms]) -> Terms:
        empty = cls(*np.empty((4, 0), np.int64))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


class _Sums:
    """Adds up terms as their inputs are run."""

    def __init__(self, spec: seqtok.Spec, terms: Terms, inputs: int, count: int) -> None:
        self._terms, self._alike, self.values = terms, alike_ids(spec), np.zeros(count)
        order = np.argsort(terms.inputs, kind="stable")
        self._by_input = Ragged.from_lengths(order, np.bincount(terms.inputs, minlength=inputs))

    def read(self, ran: Ran) -> None:
        chosen, terms = rows_of(self._by_input, ran.numbers), self._terms
        rows = np.arange(len(chosen)).repeat(chosen.lengths)
        width = ran.logits.shape[1]
        cells = rows * width + ran.first_columns[rows] + terms.tokens[chosen.ids]
        distinct, places = np.unique(cells, return_inverse=True)
        logits = ran.logits[tuple(like(axis, ran.logits) for axis in np.divmod(distinct, width))]
        wanted = log_sum(logits[None], places * 0, places, self._alike[terms.ids[chosen.ids]])
        log_p = as_doubles(wanted) - as_doubles(normalisers(logits))[places]
        np.add.at(self.values, terms.sums[chosen.ids], log_p)


class Masked:
    """Masks a variant's tokens in the wild type, and compares the two candidates for each."""

    pads_right = False

    def __init__(self, spec: seqtok.Spec, edits: Edits) -> None:
        _need_a_mask(spec)
        self._spec, self._edits, self.inputs = spec, edits, Inputs(spec, edits)
        self._refuse(~edits.is_substitution, 0, "is not a substitution, so no mask can score it.")
        old, new = list[Terms](), list[Terms]()
        for chosen in sections(len(edits.names), edits.longest):
            pairs = edits.pairs(chosen)
            places = self._places_to_mask(pairs, chosen.item(0))
            rows = pairs.wild.row_of(places)
            tokens = places - pairs.wild.starts[rows]
            hidden = Ragged.from_lengths(tokens, np.bincount(rows, minlength=len(chosen)))
            inputs = self.inputs.add(pairs.wild, origins_of(chosen, False), hidden)[rows]
            variants = chosen[rows]
            old.append(Terms(inputs, tokens, pairs.wild.ids[places], origins_of(variants, False)))
            new.append(Terms(inputs, tokens, pairs.mutant.ids[places], origins_of(variants, True)))
        self.old, self.new = Terms.joined(old), Terms.joined(new)
        terms = Terms.joined([self.old, self.new])
        self._sums = _Sums(spec, terms, len(self.inputs), 2 * len(edits.names))

    def _refuse(self, unscorable: Array, first: int, problem: str) -> None:
        if unscorable.any():
            variant = first + int(unscorable.argmax())
            name, index = self._edits.names[variant], self._edits.indices.item(variant)
            raise InvalidInputError(f"{name!r} {problem} {_OTHERS}", index=index)

    def _places_to_mask(self, pairs: Pairs, first: int) -> Array:
        """Where in the wild types' ids the tokens are that differ, or that the variants name."""
        wild, mutant, named = pairs
        problem = "moves a boundary between tokens, so no mask can score it."
        self._refuse(moves_a_boundary(self._spec, pairs), first, problem)
        places = (wild.ids != mutant.ids).nonzero()[0]
        return places if named is None else np.union1d(places, self._covering(wild, *named))

    def _covering(self, wild: Ragged, rows: Array, following: Array) -> Array:
        """The tokens over some residues, each given by how many follow it in its row."""
        spec = self._spec
        if spec.unsized:  # the ids alone would not tell
            return np.empty(0, np.int64)
        positions = ResidueMap(spec, wild)
        residues = positions.firsts[rows + 1] - 1 - following
        if positions.is_one_to_one:
            return residues  # type: ignore[no-any-return]
        firsts = positions.ends.searchsorted(residues, "right")
        tokens = firsts[:, None] + np.arange(spec.k if spec.overlapping else 1)
        tokens = tokens.clip(max=len(wild.ids) - 1)
        return tokens[positions.starts[tokens] <= residues[:, None]]  # type: ignore[no-any-return]

    def read(self, ran: Ran) -> None:
        self._sums.read(ran)

    def scores(self) -> Array:
        return np.diff(self._sums.values.reshape(-1, 2))[:, 0]


def moves_a_boundary(spec: seqtok.Spec, pairs: Pairs) -> Array:
    """Which mutants are cut into tokens in other places than their wild types."""
    moves: Array = pairs.wild.lengths != pairs.mutant.lengths
    if spec.k > 1:
        alike = (~moves).nonzero()[0]
        wild, mutant = rows_of(pairs.wild, alike), rows_of(pairs.mutant, alike)
        places = (wild.ids != mutant.ids).nonzero()[0]
        resized = places[spec.widths[wild.ids[places]] != spec.widths[mutant.ids[places]]]
        moves[alike[wild.row_of(resized)]] = True
    return moves


def _need_a_mask(spec: seqtok.Spec) -> None:
    if "mask" not in spec.specials and not spec.masks:
        raise seqtok.OptionError(f"{spec.name} has no mask token. Score with method='causal'.")


class _Sequences:
    """The distinct rows among all the variants' mutants and wild types."""

    def __init__(self, spec: seqtok.Spec, edits: Edits) -> None:
        self.inputs = Inputs(spec, edits)
        self._wild, self._mutant = np.empty((2, len(edits.names)), np.int64)
        for chosen in sections(len(edits.names), edits.longest):
            wild, mutant, _ = edits.pairs(chosen)
            self._wild[chosen] = self.inputs.add(wild, origins_of(chosen, False))
            self._mutant[chosen] = self.inputs.add(mutant, origins_of(chosen, True))

    def differences(self, values: Array) -> Array:
        """From a value for each row to the mutant's less the wild type's, for each variant."""
        differences: Array = values[self._mutant] - values[self._wild]
        return differences


class Causal:
    """Sums the log-probability of each token after a row's first, given those before it."""

    pads_right = True

    def __init__(self, spec: seqtok.Spec, edits: Edits) -> None:
        self._sequences, self._template = _Sequences(spec, edits), spec.single.size
        self.inputs = self._sequences.inputs
        self._sums = np.zeros(len(self.inputs))

    def read(self, ran: Ran) -> None:
        logits, following = ran.logits[:, :-1], as_doubles(ran.ids[:, 1:]).astype(np.int64)
        rows, columns = np.arange(len(following))[:, None], np.arange(following.shape[1])
        wanted = logits[tuple(like(axis, logits) for axis in (rows, columns, following))]
        log_p = as_doubles(at_least_single(wanted) - normalisers(logits))
        predicted = self.inputs.lengths[ran.numbers, None] + self._template - 1
        self._sums[ran.numbers] = np.where(columns < predicted, log_p, 0).sum(1)

    def scores(self) -> Array:
        return self._sequences.differences(self._sums)


class Pseudo:
    """Sums the log-probability of each residue token, given all the others."""

    pads_right = False

    def __init__(self, spec: seqtok.Spec, edits: Edits) -> None:
        _need_a_mask(spec)
        self._spec, self._sequences, self.inputs = (
            spec,
            _Sequences(spec, edits),
            Inputs(spec, edits),
        )
        whole, terms = self._sequences.inputs, []
        for numbers in sections(len(whole), edits.longest):
            for number, row in zip(numbers.tolist(), whole.rows(numbers), strict=True):
                terms += self._terms_of(row, number, whole.origins.item(number))
        self._sums = _Sums(spec, Terms.joined(terms), len(self.inputs), len(whole))

    def _terms_of(self, row: Array, number: int, origin: int) -> list[Terms]:
        is_residue = self._spec.widths[row] > 0
        scored, terms = is_residue.nonzero()[0], []
        for section in sections(len(scored), len(row)):
            tokens, same = scored[section], section * 0
            copies = Ragged.gather(row, same, same + len(row))
            inputs = self.inputs.add(copies, same + origin, self._hidden(tokens, is_residue))
            terms.append(Terms(inputs, tokens, row[tokens], same + number))
        return terms

    def _hidden(self, tokens: Array, is_residue: Array) -> Ragged:
        """An overlapping k-mer is masked with those that hold its last base, and would show it."""
        spans = tokens[:, None] + np.arange(self._spec.k if self._spec.overlapping else 1)
        inside = (spans < len(is_residue)) & is_residue.take(spans, mode="clip")
        return Ragged.from_lengths(spans[inside], inside.sum(1))

    def read(self, ran: Ran) -> None:
        self._sums.read(ran)

    def scores(self) -> Array:
        return self._sequences.differences(self._sums.values)
