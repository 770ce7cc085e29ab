"""Says where in the caller's own input a token, or a fault, is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._errors import InvalidInputError, OptionError
from ._ragged import Array, Ragged, lengths_of, spaced
from ._spec import Spec


class Places(NamedTuple):
    """For every token of a batch in turn: its characters, and the word that they count from."""

    starts: Array
    ends: Array
    words: Array | None = None


def paired_up(first: Array, second: Array, ids: Ragged) -> Ragged:
    """Two numbers a token as the halves of one, to be cut and padded as the ids are."""
    if len(second) and second.item(second.argmax()) >> 32:
        raise OptionError(f"Offsets go up to {1 << 32:,}. Encode this sequence in parts.")
    halves = np.empty((len(first), 2), np.uint32)
    halves[:, 0], halves[:, 1] = first, second
    return Ragged.from_lengths(halves.view(np.uint64).ravel(), ids.lengths)


def words_of(spec: Spec, places: Places, ids: Ragged) -> Array:
    """Each token's word. A whole sequence is one word, and a name is one."""
    if places.words is not None:
        return places.words
    within = np.arange(len(places.starts)) - spaced(ids.lengths, 0)[0].repeat(ids.lengths)
    return within * (not spec.is_sequence)


def _shift(spec: Spec, text: str, prepared: str) -> int | None:
    """How far preparation moved the characters, or ``None`` if there is no telling."""
    shift = len(prepared) - len(text)
    return shift if not shift or (shift > 0 and prepared[:shift] in spec.markers) else None


def relocate(spec: Spec, error: InvalidInputError, text: str, prepared: str) -> None:
    """Make an error about prepared text point into the caller's text."""
    if error.position is None:
        return
    shift = _shift(spec, text, prepared)
    if shift is None:
        error.problem = f"after preprocessing, {error.problem}"
    else:
        error.position -= shift


def unprepare(
    spec: Spec, places: Places, counts: Array, texts: Sequence[str], prepared: Sequence[str]
) -> Places:
    """Move places from prepared texts to the originals. An added marker covers nothing."""
    shifts = [_shift(spec, *both) for both in zip(texts, prepared, strict=True)]
    if None in shifts:
        raise OptionError(f"{spec.name} gives no offsets: its preprocessor moves the text.")
    if not any(shifts):
        return places
    moved = np.array(shifts, np.int64).repeat(counts)
    return Places((places.starts - moved).clip(0), (places.ends - moved).clip(0))


def within_words(
    places: Places, counts: Array, inputs: Sequence[Any], texts: Sequence[str]
) -> Places:
    """Count from the start of each token's word, as transformers does for split input."""
    words, origins = [], []
    for given, text, row in zip(
        inputs, texts, Ragged.from_lengths(places.starts, counts), strict=True
    ):
        starts, size = spaced(lengths_of(given), 0)
        if size != len(text):
            raise OptionError("These tokens are written otherwise in text, so have no offsets.")
        words.append(starts.searchsorted(row, "right") - 1)
        origins.append(starts[words[-1]])
    origin = np.concatenate(origins)
    return Places(places.starts - origin, places.ends - origin, np.concatenate(words))
