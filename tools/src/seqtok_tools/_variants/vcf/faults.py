"""`Faults`: the alleles that cannot be used, each with the first cause that was found."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..._positions import Array
from .calls import Calls


class Faults:
    """A cause is put into words only if it is shown."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._causes: list[Callable[[int], str]] = []
        self._cause_of = np.full(len(calls), -1)

    def add(self, alleles: Array, cause: Callable[[int], str]) -> None:
        """Set aside these alleles, given as indices or as a mask."""
        found = self._cause_of[alleles]
        self._cause_of[alleles] = np.where(found < 0, len(self._causes), found)
        self._causes.append(cause)

    def sound(self) -> Array:
        """The alleles that have no fault so far."""
        return np.flatnonzero(self._cause_of < 0)

    def by_name(self) -> dict[str, str]:
        """Each faulty allele's cause, in the file's order."""
        faulty = np.flatnonzero(self._cause_of >= 0).tolist()
        return {self._calls.names[allele]: self._why(allele) for allele in faulty}

    def raise_first(self) -> None:
        """Raise an error for the first faulty allele in the file, if there is one."""
        faulty = np.flatnonzero(self._cause_of >= 0)
        if len(faulty):
            first = faulty.item(0)
            which = "it" if len(faulty) == 1 else f"all {len(faulty):,} faulty variants"
            raise self._calls.error(
                self._calls.lines[first],
                f"{self._calls.names[first][:80]!r}: {self._why(first)} "
                f"Pass skip_invalid=True to skip {which}.",
            )

    def _why(self, allele: int) -> str:
        return self._causes[int(self._cause_of[allele])](allele)
