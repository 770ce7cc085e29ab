"""Gives each token one label, from those of the residues that it covers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from seqtok import IGNORED, OptionError

from .._positions import ResidueMap
from .arrays import Array

_MOST_COMPARED = 64  # a wider token's labels are counted, as comparing each with each is quadratic

# Each function below takes a block with a column for each token, and a row for each of its places.


def _first(block: Array) -> Array:
    first: Array = block[0]
    return first


def _mean(block: Array) -> Array:
    known = block != IGNORED
    counts = known.sum(0)
    return np.where(counts, (block * known).sum(0, float) / counts.clip(1), IGNORED)


def _majority(block: Array) -> Array:
    if len(block) > _MOST_COMPARED:
        tallies = (Counter(column[column != IGNORED].tolist() or [IGNORED]) for column in block.T)
        return np.array([tally.most_common(1)[0][0] for tally in tallies])
    best, most = block[0], np.zeros(block.shape[1], np.uint8)
    for place, labels in enumerate(block):
        votes = np.add.reduce((block[place:] == labels).view(np.uint8), 0, np.uint8)
        votes *= labels != IGNORED
        best = best * (votes <= most) + labels * (votes > most)  # far quicker than np.where
        np.maximum(most, votes, out=most)
    return best  # type: ignore[no-any-return]


_REDUCERS: dict[str, Callable[[Array], Array]] = {
    "majority": _majority,
    "mean": _mean,
    "first": _first,
}


def token_labels(positions: ResidueMap, labels: Array, reduce: str | None) -> Array:
    """From a label for each of the map's residues to one for each of its tokens."""
    if reduce is None:
        reduce = "mean" if labels.dtype.kind == "f" else "majority"
    if reduce not in _REDUCERS:
        raise OptionError(f"reduce must be one of {', '.join(map(repr, _REDUCERS))}.")
    if reduce == "mean" and labels.dtype.kind != "f":
        labels = labels.astype(float)
    if positions.is_one_to_one:
        return labels
    widths = positions.widths
    result = np.full(len(widths), IGNORED, labels.dtype)
    if positions.spec.k == 1 and not positions.spec.unsized:
        result[widths > 0] = labels
        return result
    for width, tokens in _by_width(widths):
        starts = positions.starts.take(tokens)
        block = np.array([labels[place:].take(starts) for place in range(width)])
        result[tokens] = _REDUCERS[reduce](block)
    return result


def _by_width(widths: Array) -> Iterator[tuple[int, Array]]:
    """Each width that tokens have, and those tokens."""
    while width := int(widths.max(initial=0)):
        yield width, (widths == width).nonzero()[0]
        widths = widths * (widths < width)
