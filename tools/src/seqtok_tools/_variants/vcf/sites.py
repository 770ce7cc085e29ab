"""The checks that need no bases of the reference: alleles, contigs and positions."""

from __future__ import annotations

from string import ascii_uppercase

import numpy as np

from seqtok import Ragged

from ..._positions import Array
from .calls import Calls
from .faults import Faults
from .reference import Reference

_MITOCHONDRIA = ("chrM", "MT", "M", "chrMT")


def text_of(bases: Array) -> str:
    """The start of an allele, for a message."""
    return bases[:40].tobytes().decode(errors="replace") + "..." * (len(bases) > 40)


def check_alleles(calls: Calls, faults: Faults) -> None:
    """REF must be letters, and ALT bases."""
    faults.add(~calls.has_position, lambda _: "POS is not a whole number.")
    faults.add(
        ~_is_made_of(calls.refs, ascii_uppercase),
        lambda _: "REF is not bases. In a VCF, both alleles of an indel have the base before it.",
    )
    faults.add(~_is_made_of(calls.alts, "ACGT"), lambda i: _why_not_bases(calls.alts[i]))


def placed(calls: Calls, reference: Reference, faults: Faults) -> Array:
    """Each allele's contig in the reference. One that is not inside a contig gets a fault."""
    known = {name: i for i, name in enumerate(reference.names)}
    found = np.array([known.get(name, -1) for name in calls.contig_names], np.int64)
    absent = {
        name: _why_absent(name, known, reference.shown)
        for name in calls.contig_names
        if name not in known
    }
    contigs = found[calls.contigs]
    faults.add(contigs < 0, lambda i: absent[calls.contig_of(i)])

    lengths = reference.lengths[contigs]
    declared = np.array([calls.declared_lengths.get(name, 0) for name in calls.contig_names])
    declared = declared[calls.contigs]
    faults.add(
        (declared > 0) & (declared != lengths),
        lambda i: (
            f"{calls.contig_of(i)} has {declared[i]:,} bases in the VCF's header and "
            f"{lengths[i]:,} in {reference.shown}, so the two are of different assemblies."
        ),
    )
    faults.add(
        (calls.starts < 0) | (calls.starts + calls.refs.lengths > lengths),
        lambda i: (
            f"REF lies outside {calls.contig_of(i)}, whose positions in {reference.shown} are 1 to "
            f"{lengths[i]:,}. Check the assembly, and that POS counts from 1."
        ),
    )
    return contigs


def _is_made_of(alleles: Ragged, letters: str) -> Array:
    is_other = ~np.isin(np.arange(256), [*letters.encode()])
    is_clean: Array = alleles.lengths > 0
    is_clean[alleles.row_of(np.flatnonzero(is_other[alleles.ids]))] = False
    return is_clean


def _why_not_bases(allele: Array) -> str:
    alt = allele.tobytes().decode()
    if alt in ("", "."):
        return "the row has no ALT allele."
    if alt == "*":
        return "ALT * stands for a deletion in another row, and has no bases of its own."
    if alt.startswith("<"):
        return f"ALT {text_of(allele)} is a symbolic allele, which does not spell out its bases."
    if "[" in alt or "]" in alt or "." in (alt[0], alt[-1]):
        return f"ALT {text_of(allele)} is a breakend, which does not spell out its bases."
    return f"ALT {text_of(allele)} has something other than A, C, G and T."


def _why_absent(name: str, known: dict[str, int], path: str) -> str:
    problem = f"{path} has no contig {name!r}"
    spellings = {f"chr{name}": "the 'chr' prefix", name.removeprefix("chr"): "the 'chr' prefix"}
    if name in _MITOCHONDRIA:
        spellings = dict.fromkeys(_MITOCHONDRIA, "the mitochondrion's name") | spellings
    for other, difference in spellings.items():
        if other in known:
            return (
                f"{problem}, but has {other!r}: {difference} differs. Rename the VCF's contigs, as "
                "`bcftools annotate --rename-chrs` does."
            )
    return f"{problem}. Its first is {next(iter(known))!r}."
