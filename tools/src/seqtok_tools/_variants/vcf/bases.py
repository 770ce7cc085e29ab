"""The checks that read the reference: REF, the assembly, and the letters in each window."""

from __future__ import annotations

import numpy as np

from seqtok import Ragged, Texts

from ..._complement import COMPLEMENTS
from ..._positions import Array
from .calls import Calls
from .faults import Faults
from .sites import text_of
from .windows import Windows, places_in

_ENOUGH_MISMATCHES = 5
_NEARLY_ALL = 0.9
_PLAIN, _AMBIGUOUS, _FOREIGN = range(3)
_CLASSES = bytes(
    _PLAIN if c in "ACGT" else _AMBIGUOUS if c in COMPLEMENTS and c.isalpha() else _FOREIGN
    for c in map(chr, range(256))
)


def check_bases(calls: Calls, windows: Windows, faults: Faults) -> Array:
    """Adds the faults, and tells which alleles have more than ACGT in their windows."""
    faults.add(
        ~windows.holds_alleles,
        lambda i: f"{calls.contig_of(i)} is too short for two equal windows that hold the alleles.",
    )
    checked = faults.sound()
    is_wrong, is_swapped = np.zeros((2, len(calls)), bool)
    worst = np.zeros(len(calls), np.uint8)
    found: dict[int, str] = {}
    for chosen in windows.sections(checked):
        bases, places = windows.read(chosen)
        worst[chosen] = _worst_classes(windows, chosen, bases, places)
        differs = _differ(calls.refs, chosen, bases, places)
        if differs.any():
            wrong, places = chosen[differs], places[differs]
            is_wrong[wrong] = True
            is_swapped[wrong] = ~_differ(calls.alts, wrong, bases, places)
            actual = Ragged.gather(bases, places, calls.refs.lengths[wrong])
            found.update(zip(wrong.tolist(), map(text_of, actual), strict=True))

    path = windows.reference.shown

    def why_wrong(allele: int) -> str:
        problem = f"{path} has {found[allele]} there, not {text_of(calls.refs[allele])}."
        return problem + (" REF and ALT look swapped." if is_swapped[allele] else "")

    if is_wrong.any():
        _check_assembly(calls, checked, is_wrong, is_swapped, path, faults)
    faults.add(is_wrong, why_wrong)
    faults.add(worst == _FOREIGN, lambda _: f"{path} has a symbol near it that is not a base.")
    is_ambiguous: Array = worst == _AMBIGUOUS
    return is_ambiguous


def _differ(alleles: Ragged, chosen: Array, bases: Array, places: Array) -> Array:
    """Whether each chosen allele differs from the bases at its place."""
    sizes = alleles.lengths[chosen]
    expected = alleles.ids[places_in(alleles.starts[chosen], sizes)]
    actual = bases.take(places_in(places, sizes), mode="clip")
    return Ragged.from_lengths(expected != actual, sizes).sums() > 0


def _worst_classes(windows: Windows, chosen: Array, bases: Array, places: Array) -> Array | int:
    """The highest class of letter in each allele's span."""
    classes = Texts.from_bytes(Ragged(bases, [0, len(bases)])).translate(_CLASSES)
    if classes.highest() == _PLAIN:
        return _PLAIN
    starts, ends = windows.spans(chosen)
    spans = Ragged.gather(classes.ids, places - (windows.starts[chosen] - starts), ends - starts)
    return np.maximum.reduceat(spans.ids, spans.starts)


def _check_assembly(
    calls: Calls, checked: Array, is_wrong: Array, is_swapped: Array, path: str, faults: Faults
) -> None:
    """In a wrong assembly a quarter of the REFs match by chance, so those cannot be kept either."""
    row_starts = np.flatnonzero(np.diff(calls.rows[checked], prepend=-1))
    rows = checked[row_starts]
    has_swap = np.logical_or.reduceat(is_swapped[checked], row_starts)
    counts = np.stack(
        [
            np.bincount(calls.contigs[some], minlength=len(calls.contig_names))
            for some in (rows, rows[is_wrong[rows]], rows[has_swap])
        ]
    )

    def why(place: str, total: int, wrong: int, swapped: int) -> str:
        problem = f"{wrong:,} of the {total:,} REFs {place} differ from {path}"
        if swapped >= _NEARLY_ALL * wrong:
            return f"{problem}, and REF and ALT look swapped. `bcftools norm -c s` sets them right."
        return f"{problem}, so the two look like different assemblies. Any match may be by chance."

    totals = counts.sum(1)
    if _is_mostly_wrong(totals):
        faults.add(checked, lambda _: why("in the file", *totals))
    faults.add(
        _is_mostly_wrong(counts)[calls.contigs],
        lambda i: why(f"on {calls.contig_of(i)}", *counts[:, calls.contigs[i]]),
    )


def _is_mostly_wrong(counts: Array) -> Array:
    total, wrong, _ = counts
    verdict: Array = (wrong >= _ENOUGH_MISMATCHES) & (2 * wrong > total)
    return verdict
