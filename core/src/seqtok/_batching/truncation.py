"""Plans how to cut rows to a length: from either side, at random, or into overflowing windows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays.runs import Array, offsets_of
from .._errors import InvalidInputError, OptionError
from .options import Options


class Cut(NamedTuple):
    """New rows: ``lengths`` ids, from ``skips`` into the old ``rows``."""

    rows: Array
    skips: Array
    lengths: Array


def shares(lengths: list[Array], budget: int, options: Options) -> list[Array]:
    """How many ids each side keeps, so that a row has at most ``budget`` in all."""
    if budget < 0:
        raise OptionError(f"max_length={options.limit} leaves no room for the special tokens.")
    strategy = options.truncation
    if len(lengths) == 1:
        if strategy == "only_second":
            raise OptionError("truncation='only_second' needs a pair.")
        return [np.minimum(lengths[0], budget)]
    a, b = lengths
    if strategy == "longest_first":
        if options.overflow:
            raise OptionError("Overflowing pairs need truncation='only_first' or 'only_second'.")
        half = (budget + (a > b)) // 2  # an odd id goes to the longer, as in tokenizers
        first = np.minimum(a, np.maximum(half, budget - b))
        return [first, np.minimum(b, budget - first)]
    cut, whole = (a, b) if strategy == "only_first" else (b, a)
    kept = np.minimum(cut, budget - whole)
    if (lost := (kept < cut) & (kept < 1)).any():
        problem = f"truncation={strategy!r} cannot make this pair fit. Use 'longest_first'."
        raise InvalidInputError(problem, index=int(lost.argmax()))
    return [kept, b] if strategy == "only_first" else [a, kept]


def crops(lengths: list[Array], kept: list[Array], options: Options, aligned: bool) -> list[Cut]:
    """One piece of every row, for each side."""
    rng = np.random.default_rng(options.seed) if options.crop == "random" else None
    cuts = []
    for total, size in zip(lengths, kept, strict=True):
        excess = total - size
        if rng is None:
            skips = excess if options.crop == "left" else excess * 0
        elif aligned:
            skips = rng.integers(excess[:1] + 1).repeat(len(excess))
        else:
            skips = rng.integers(excess + 1)
        cuts.append(Cut(np.arange(len(total)), skips, size))
    return cuts


def overflow(total: Array, size: Array, first_marker: Array, options: Options) -> Cut:
    """Windows of ``size`` that cover rows of ``total`` ids, and share ``stride`` of them.

    A window that starts after a row's first marker gives up its first id to repeat a marker, so
    the step between it and the window to its left is one less.
    """
    step = size - options.stride
    least_step = step - (first_marker < total)
    if ((total > size) & (least_step < 1)).any():
        raise OptionError(f"stride={options.stride} leaves no room for new tokens in a window.")
    step, least_step = np.maximum(step, 1), np.maximum(least_step, 1)

    # Lay out as many windows as the short step would need, and keep those that are needed.
    most = 1 - (size - total) // least_step
    rows = np.arange(len(total)).repeat(most)
    number = np.arange(len(rows)) - offsets_of(most)[rows]
    total, size, step, first_marker = total[rows], size[rows], step[rows], first_marker[rows]
    if options.crop == "left":
        marked_windows = -((first_marker + size - total) // least_step[rows])
        advance = number * step - np.minimum(number, marked_windows.clip(0))
    else:
        advance = number * step - (number - first_marker // step).clip(0)
    needed = (number == 0) | (np.roll(advance, 1) + size < total)

    lengths = np.minimum(size, total - advance)
    skips = total - advance - lengths if options.crop == "left" else advance
    return Cut(rows[needed], skips[needed], lengths[needed])
