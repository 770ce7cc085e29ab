"""`Mutants`: builds the rows of a wild type's variants, each in a window that fits the model."""

from __future__ import annotations

from itertools import chain

import numpy as np

from seqtok import InvalidInputError, Ragged

from .._model.arrays import rows_of
from .._positions import Array
from .edits import UNSEEN, Pairs, sections, spliced
from .resolving import Splice
from .wild_type import WildType


class Mutants:
    """``body`` is how many tokens a window has besides the template."""

    def __init__(self, wild: WildType, variants: list[list[Splice]], body: int) -> None:
        self._wild, self._body = wild, body
        self._tokens, self._numbers = len(wild.token_starts), np.arange(len(wild.letters))
        self.longest = min(body, self._tokens)
        splices = [*chain.from_iterable(variants)]
        starts, ends, new, stops = zip(*splices, strict=True) if splices else ((),) * 4
        self._starts, self._ends = np.array(starts, np.int64), np.array(ends, np.int64)
        self._new = Ragged.from_rows(new, wild.symbols.dtype)
        counts = np.fromiter(map(len, variants), np.int64, len(variants))
        self._splices = Ragged.from_lengths(np.arange(len(splices)), counts)

        ends_early = np.array(stops, bool)
        resizes = (self._ends - self._starts != self._new.lengths) | ends_early
        self.is_substitution = self._splices.with_ids(resizes).sums() == 0
        self._needed = self._tokens_needed(np.where(ends_early, self._starts + 1, self._ends))

    def _tokens_needed(self, ends: Array) -> Array:
        """For each variant, the first token that its window must hold, and the end of the last."""
        positions, splices = self._wild.positions, self._splices
        needed, has_some = np.zeros((len(splices), 2), np.int64), splices.lengths > 0
        starts = self._starts - (self._starts == ends)  # an insertion needs the residue before it
        first, last = splices.starts[has_some], splices.offsets[1:][has_some] - 1
        lowest = positions.ends.searchsorted(starts[first], "right")
        # A window that starts after a marker gives up its first token to repeat it.
        needed[has_some, 0] = (lowest - bool(self._wild.spec.markers)).clip(0)
        needed[has_some, 1] = positions.starts.searchsorted(ends[last])
        return needed

    def faults(self) -> dict[int, str]:
        """Why some variants have no rows. Most substitutions need not be built to tell."""
        lowest, highest = self._needed.T
        unknowns = (self._wild.positions.rows.ids == self._wild.spec.id_of("unk")).nonzero()[0]
        has_unknown = unknowns.searchsorted(lowest) < unknowns.searchsorted(highest)
        is_doubtful = has_unknown | (highest - lowest > self._body // 2) | ~self.is_substitution
        doubtful, found = is_doubtful.nonzero()[0], dict[int, str]()
        for section in sections(len(doubtful), self.longest):
            self._find_faults(doubtful[section], found)
        return found

    def _find_faults(self, chosen: Array, found: dict[int, str]) -> None:
        try:
            (wild, mutant, _), starts, ends = self._fitted(chosen)
        except InvalidInputError as error:
            if len(chosen) == 1:
                found[chosen.item()] = error.problem
            else:
                for half in np.array_split(chosen, 2):
                    self._find_faults(half, found)
            return
        before, after, _ = self._in_windows(chosen, starts, ends)
        for at, variant in enumerate(chosen.tolist()):
            if np.array_equal(wild[at], mutant[at]) and not np.array_equal(before[at], after[at]):
                found[variant] = UNSEEN

    def pairs(self, chosen: Array) -> Pairs:
        return self._fitted(chosen)[0]

    def residues(self) -> tuple[Array, Array]:
        wild, count = self._wild, len(self._splices)
        bounds = np.empty((2, count), np.int64)
        for section in sections(count, self.longest):
            pairs, starts, ends = self._fitted(section)
            if wild.spec.markers:
                starts = starts + (pairs.wild.ids[pairs.wild.starts] != wild.symbols[starts])
            bounds[:, section] = wild.positions.residues_of(starts * 0, starts, ends)
        return bounds[0], bounds[1]

    def _fitted(self, chosen: Array) -> tuple[Pairs, Array, Array]:
        """The rows, and the wild type's tokens that they hold. Windows shrink until both fit."""
        lowest, highest = self._needed[chosen].T
        sizes = np.full(len(chosen), self.longest)
        while not (too_wide := sizes < np.maximum(highest - lowest, 1)).any():
            starts = ((lowest + highest - sizes) // 2).clip(0, self._tokens - sizes)
            windows, mutants, named = self._in_windows(chosen, starts, starts + sizes)
            pairs = Pairs(self._wild.encode(windows), self._wild.encode(mutants), named)
            excess = np.maximum(pairs.wild.lengths, pairs.mutant.lengths) - self._body
            if excess.max(initial=0) <= 0:
                return pairs, starts, starts + sizes
            sizes = sizes - excess.clip(0)
        size = self._body + self._wild.spec.single.size
        raise InvalidInputError(
            f"its changes are too far apart, or too long, for one window of {size} tokens.",
            index=int(chosen[too_wide.argmax()]),
        )

    def _in_windows(self, chosen: Array, first_tokens: Array, end_tokens: Array) -> Pairs:
        """Rows of the wild type's symbols, which are yet to be encoded."""
        wild, own = self._wild, rows_of(self._splices, chosen)
        windows = wild.windows(first_tokens, end_tokens)
        owners = np.arange(len(chosen)).repeat(own.lengths)
        starts, ends, new = self._starts[own.ids], self._ends[own.ids], rows_of(self._new, own.ids)

        origins = (wild.token_ends[end_tokens - 1] - windows.lengths)[owners]
        cut_to = wild.places[ends - 1] + 1 - origins
        cut_from = np.where(starts < ends, wild.places.take(starts, mode="clip") - origins, cut_to)
        cut_to = np.minimum(cut_to, windows.lengths[owners])  # a stop's may be far beyond
        mutants = spliced(windows, owners, cut_from, cut_to, new)

        named = Ragged.gather(self._numbers, starts, np.minimum(ends - starts, new.lengths))
        rows = owners.repeat(named.lengths)
        following = wild.positions.ends[end_tokens - 1][rows] - 1 - named.ids
        return Pairs(windows, mutants, (rows, following))
