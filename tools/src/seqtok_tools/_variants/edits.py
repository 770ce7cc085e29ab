"""`Edits`: what a scan needs of its variants, wherever they come from. `spliced` applies them."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from seqtok import Ragged

from .._model.arrays import consecutive
from .._positions import Array

UNSEEN = "no token shows it, as it is trimmed or in an unknown k-mer."
"""Why a variant whose two rows are the same is refused: its score would be 0."""
_SECTION_TOKENS = 1 << 20


class Pairs(NamedTuple):
    """A row of ids for each of some variants, and one for its wild type. None has a template."""

    wild: Ragged
    mutant: Ragged
    named: tuple[Array, Array] | None = None
    """Residues to mask even if they stay the same: the row of each, and how many follow it."""


class Edits(Protocol):
    """Variants that have been checked. Their rows are built when asked for, and not kept."""

    names: list[str]
    indices: Array
    """Where each variant stood in the input, from 0."""
    skipped: dict[str, str]
    """Each name that was set aside, and why."""
    is_substitution: Array
    """Which variants only put residues in the places of others."""
    longest: int
    """No row has many more tokens than this."""

    def pairs(self, chosen: Array) -> Pairs:
        """The rows of these variants, which may be in any order and may repeat."""

    def residues(self) -> tuple[Array, Array]:
        """Where each variant's wild-type row starts and ends in its sequence, from 0."""


class Selection:
    """Some of another's variants."""

    def __init__(self, edits: Edits, chosen: Array) -> None:
        self._edits, self._chosen = edits, chosen
        self.names = [edits.names[variant] for variant in chosen.tolist()]
        self.indices, self.is_substitution = edits.indices[chosen], edits.is_substitution[chosen]
        self.skipped, self.longest = edits.skipped, edits.longest

    def pairs(self, chosen: Array) -> Pairs:
        return self._edits.pairs(self._chosen[chosen])

    def residues(self) -> tuple[Array, Array]:
        starts, ends = self._edits.residues()
        return starts[self._chosen], ends[self._chosen]


def sections(count: int, longest: int) -> list[Array]:
    """The numbers of ``count`` rows, as many at a time as take little memory."""
    return consecutive(count, _SECTION_TOKENS // max(longest, 1) + 1)


def spliced(rows: Ragged, owners: Array, starts: Array, ends: Array, new: Ragged) -> Ragged:
    """``rows`` with ``new[i]`` in place of ``starts[i]:ends[i]`` of row ``owners[i]``.

    The changes must be in order, and must not overlap.
    """
    changes = np.bincount(owners, minlength=len(rows))
    first_runs = np.append(0, (2 * changes + 1).cumsum())
    inserted = owners + 2 * np.arange(len(owners)) + 1  # kept and new runs take turns in a row
    run_starts, run_ends = np.empty((2, first_runs[-1]), np.int64)
    run_starts[first_runs[:-1]], run_ends[first_runs[1:] - 1] = rows.starts, rows.offsets[1:]
    run_ends[inserted - 1] = rows.starts[owners] + starts
    run_starts[inserted + 1] = rows.starts[owners] + ends
    run_starts[inserted] = len(rows.ids) + new.starts
    run_ends[inserted] = len(rows.ids) + new.offsets[1:]
    symbols = np.concatenate([rows.ids, new.ids.astype(rows.ids.dtype)])
    runs = Ragged.gather(symbols, run_starts, run_ends - run_starts)
    return Ragged(runs.ids, runs.offsets[first_runs])
