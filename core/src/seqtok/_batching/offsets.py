"""Offsets and word numbers, in a form that is cut and padded as the ids are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays.ragged import Ragged
from .._arrays.runs import Array, highest, lengths_of, offsets_of
from .._encoding.strings import as_texts
from .._errors import OptionError
from .._spec import Spec


class Places(NamedTuple):
    """For every token of a batch in turn: its characters, and the word that they count from."""

    starts: Array
    ends: Array
    words: Array | None = None


def paired_up(first: Array, second: Array, ids: Ragged) -> Ragged:
    """Two numbers a token, as the halves of one."""
    if highest(second) >> 32:
        raise OptionError(f"Offsets go up to {1 << 32:,}. Encode this sequence in parts.")
    halves = np.empty((len(first), 2), np.uint32)
    halves[:, 0], halves[:, 1] = first, second
    return ids.with_ids(halves.view(np.uint64).ravel())


def words_of(spec: Spec, places: Places, ids: Ragged) -> Array:
    """Each token's word. A whole sequence is one word, and a name is one."""
    if places.words is not None:
        return places.words
    within = np.arange(len(ids.ids)) - ids.starts.repeat(ids.lengths)
    return within * (not spec.is_sequence)


def within_words(
    places: Places, ids: Ragged, inputs: Sequence[Any], texts: Sequence[str]
) -> Places:
    """Count from the start of each token's word, as transformers does for split input."""
    words, origins = [], []
    for given, text, starts in zip(inputs, texts, ids.with_ids(places.starts), strict=True):
        edges = offsets_of(lengths_of(as_texts(given)))
        if edges[-1] != len(text):
            raise OptionError("These tokens are written otherwise in text, so have no offsets.")
        words.append(edges[:-1].searchsorted(starts, "right") - 1)
        origins.append(edges[words[-1]])
    origin = np.concatenate(origins)
    return Places(places.starts - origin, places.ends - origin, np.concatenate(words))
