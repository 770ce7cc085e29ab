"""The checks that need the tokenizer: it must take each window, and the model must have room."""

from __future__ import annotations

import numpy as np

from seqtok import InvalidInputError, OptionError, Ragged, Texts

from ..._model.running import Batcher
from ..._positions import Array
from ..edits import UNSEEN
from .calls import Calls
from .encoding import Encoding
from .faults import Faults
from .windows import Windows


class TokenCheck:
    """Tries one window of each width, and then only the windows that this leaves in doubt."""

    def __init__(self, batcher: Batcher, encoding: Encoding, windows: Windows) -> None:
        self._batcher, self._encoding, self._windows = batcher, encoding, windows
        self._spec = batcher.spec
        self._problems: dict[int, str] = {}
        self.lengths: Array = windows.widths.copy()
        """The most tokens that each allele's rows can have."""

    def run(self, calls: Calls, is_ambiguous: Array, faults: Faults) -> None:
        """Adds the faults. If most windows are refused, the options are to blame."""
        chosen = faults.sound()
        self._try_widths(chosen)
        is_doubtful = is_ambiguous | self._is_too_long(self.lengths) | self._is_near_an_edge()
        is_doubtful[[*self._problems]] = False
        for section in self._windows.sections(chosen[is_doubtful[chosen]]):
            self._try_windows(section)
        unsuited = [allele for allele, problem in self._problems.items() if problem != UNSEEN]
        if len(unsuited) > max(len(chosen) // 2, 1):
            first = min(unsuited)
            raise OptionError(
                f"{calls.path}, line {calls.lines[first]}: {calls.names[first][:80]!r}: "
                f"{self._problems[first]} {len(unsuited):,} of the {len(chosen):,} windows "
                f"do not suit {self._spec.name}."
            )
        faults.add(np.array([*self._problems], np.int64), self._problems.__getitem__)

    def _try_widths(self, chosen: Array) -> None:
        widths = self._windows.widths[chosen]
        for width in set(widths.tolist()):
            alike = chosen[widths == width]
            plain = Texts.of([("ACGT" * (width // 4 + 1))[:width]]).as_bytes()
            try:
                self.lengths[alike] = max(width, self._encoding(plain).longest)
            except InvalidInputError as error:
                self._problems |= dict.fromkeys(alike.tolist(), self._why_refused(width, error))

    def _try_windows(self, chosen: Array) -> None:
        bases = self._windows.sequences(chosen)
        try:
            wild, mutant = map(self._encoding, bases)
        except InvalidInputError as error:
            if len(chosen) == 1:
                self._problems[chosen.item()] = self._why_refused(bases[0].longest, error)
            else:
                for half in np.array_split(chosen, 2):
                    self._try_windows(half)
            return
        self.lengths[chosen] = np.maximum(wild.lengths, mutant.lengths)
        for allele in chosen[self._is_too_long(self.lengths[chosen])].tolist():
            self._problems[allele] = self._why_too_long(allele)
        for row, allele in enumerate(chosen.tolist()):
            if _are_equal(wild, mutant, row) and not _are_equal(*bases, row):
                self._problems[allele] = UNSEEN

    def _is_too_long(self, lengths: Array) -> Array:
        return self._batcher.widths(lengths) > (self._spec.max_length or np.inf)

    def _is_near_an_edge(self) -> Array:
        """Whether an allele may be among the bases that are trimmed to leave whole k-mers."""
        windows = self._windows
        left = windows.mutant_lefts
        right = windows.widths - left - windows.alt_sizes
        is_near: Array = np.minimum(left, right) < self._spec.k - 1
        return is_near

    def _why_refused(self, width: int, error: InvalidInputError) -> str:
        problem = f"{self._spec.name} refuses its window of {width:,} bases: {error.problem}"
        if "trim=True" in error.problem:
            return f"{problem} trim is an option of seqtok.get."
        return problem

    def _why_too_long(self, allele: int) -> str:
        tokens = self._batcher.widths(self.lengths[allele])
        return (
            f"its window of {self._windows.widths[allele]:,} bases has {tokens:,} tokens, and "
            f"{self._spec.name} takes {self._spec.max_length:,}. Lower flank."
        )


def _are_equal(wild: Ragged, mutant: Ragged, row: int) -> bool:
    return np.array_equal(wild[row], mutant[row])
