"""Checks the numbers that `split` and `chunks` are given."""

from __future__ import annotations

from numbers import Integral, Real

from seqtok import OptionError


def as_share(name: str, value: object) -> float:
    """A number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise OptionError(f"{name} must be a number from 0 to 1, such as 0.5, not {value!r}.")
    return float(value)


def as_whole(name: str, value: object) -> int:
    """A whole number that fits 64 bits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) < 1 << 64:
        raise OptionError(f"{name} must be an int from 0 to 2**64 - 1, not {value!r}.")
    return int(value)
