"""The errors and the warning that seqtok raises."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence


class SeqtokError(Exception):
    """The base of every seqtok error."""


class UnknownTokenizerError(SeqtokError, LookupError):
    """No installed plugin provides the name."""


class PluginError(SeqtokError):
    """A plugin failed to load or broke a hook's contract."""


class OptionError(SeqtokError, ValueError, TypeError):
    """An option is unknown, has a bad value, or cannot be honoured."""


class SourceError(SeqtokError, ValueError):
    """A tokenizer's files or object cannot be read or are not recognised."""


class MissingExtraError(SeqtokError, ImportError):
    """An optional package is not installed, or is too old."""


class InvalidInputError(SeqtokError, ValueError):
    """Input that has no right ids.

    ``index`` is the item's place in its batch, from 0. ``position`` is the symbol's place in the
    item, from 1. Either is ``None`` where it does not apply. ``more`` holds the errors of any later
    items that were found in the same pass.
    """

    def __init__(
        self,
        problem: str,
        *,
        index: int | None = None,
        position: int | None = None,
        symbol: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.index = index
        self.position = position
        self.symbol = symbol
        self.more: list[InvalidInputError] = []

    @classmethod
    def first_of(cls, errors: Sequence[InvalidInputError]) -> InvalidInputError:
        """The first error, carrying the others."""
        errors[0].more = list(errors[1:])
        return errors[0]

    def __str__(self) -> str:
        place = []
        if self.index is not None:
            place.append(f"item {self.index + 1} (index {self.index})")
        if self.position is not None:
            place.append(f"position {self.position}")
        return f"{', '.join(place)}: {self.problem}" if place else self.problem


class _Alike(str):
    """Python shows a warning once for each text and line. These texts all count as one."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Alike) or super().__eq__(other)

    def __hash__(self) -> int:
        return 0


class LengthWarning(UserWarning):
    """A sequence is longer than the model takes, and was left whole. ``index`` is the first."""

    index: int | None = None

    def __str__(self) -> str:
        return _Alike(super().__str__())


def warn_length(name: str, limit: int, length: int, index: int | None = None) -> None:
    """Warn from the caller's line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("seqtok"):
        level, frame = level + 1, frame.f_back
    item = "The sequence" if index is None else f"item {index + 1} (index {index})"
    warning = LengthWarning(
        f"{item} has {length} tokens, so is longer than the limit of {limit} tokens for {name}, "
        "and was left whole. Pass truncation=True to cut it, or cover it with seqtok_tools.windows."
    )
    warning.index = index
    warnings.warn(warning, stacklevel=level)


# Tracebacks and pickles name these as users import them.
for _public in (SeqtokError, *SeqtokError.__subclasses__(), LengthWarning):
    _public.__module__ = "seqtok"
