"""Tells a row that sums up a table from a record. ``MEAN`` and ``MAX`` can be peptides."""

from __future__ import annotations

from .layout import Layout

_ANY_CASE = ("total", "totals", "subtotal", "sub-total", "sub total", "grand total")
_STATISTICS = ("sum", "count", "mean", "average", "avg", "median", "min", "max", "stdev", "std dev")
WORDS = frozenset((*_ANY_CASE, *_STATISTICS, "minimum", "maximum"))
_LABELS = WORDS - {"max", "min"}  # which also name genes


def is_total(cells: list[str], layout: Layout) -> bool:
    """Whether such a word stands in the place of the row's id, or of its sequence."""
    sequence = cells[layout.sequences]
    label = cells[layout.ids or 0]
    if _word(label) in _LABELS and (sequence.istitle() or not any(map(str.isalpha, sequence))):
        return True
    if _word(sequence) not in WORDS:
        return False
    if layout.ids is not None:
        return not label
    stands_out = not sequence.isupper() if layout.is_upper else not sequence.islower()
    return stands_out or _word(sequence) in _ANY_CASE


def _word(cell: str) -> str:
    return cell[:20].lower().rstrip(":.")
