"""Finds the records that stand for no sequence, in the words that programs write for that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqtok import Texts

# NA and NAN are peptides.
MISSING = frozenset(
    (
        *("nan", "NaN", "None", "null", "NULL", "N/A", "#N/A", "<NA>"),
        *("Sequence unavailable", "No UTR is annotated for this transcript"),
    )
)
_LONGEST = max(map(len, MISSING)) + 2  # with a line end
_OPENINGS = np.array([word[:3] for word in MISSING], "S4").view(np.uint32)


def with_gaps(inputs: Sequence[Any]) -> Sequence[Any]:
    """The same inputs, with ``None`` for each that is missing."""
    if isinstance(inputs, Texts) and not _may_lack_one(inputs):
        return inputs
    texts = [None if _is_missing(text) else text for text in inputs]
    return texts if None in texts else inputs


def _is_missing(text: str | None) -> bool:
    return text is None or (len(text) <= _LONGEST and text.strip() in MISSING)


def _may_lack_one(texts: Texts) -> bool:
    short = (texts.lengths <= _LONGEST).nonzero()[0]
    if not len(short):
        return False
    heads = texts.heads(4)[short]
    heads[:, 3] = 0
    return bool((heads.view(np.uint32) == _OPENINGS).any() or (heads[:, 0] == ord(" ")).any())
