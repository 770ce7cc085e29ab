"""gLM2, which reads proteins and intergenic DNA in one text."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import seqtok

from ._codes import genetic_code_from
from ._contigs import Contig, Element, read_contigs, read_texts
from ._prepare import MARKERS, WAY_OUT, Preparer, marker_of, prepare_dna_sequence

__all__ = ["Contig", "Element", "prepare_dna_sequence", "read_contigs"]

_SPECIALS = ("cls", "pad", "eos", "unk", "mask", "sep")


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    auto = seqtok.flag(options, "auto_prepare_dna", True)
    kind, strand = options.get("kind"), options.get("strand", "+")
    if kind not in (None, "protein", "dna"):
        raise seqtok.OptionError(f"kind must be 'protein' or 'dna', not {kind!r}.")
    marker = marker_of(strand)
    taken = {"auto_prepare_dna": auto, "kind": kind, "strand": strand}
    if "genetic_code" in options:  # only then, so that specs saved without it stay equal
        taken["genetic_code"] = genetic_code_from(options["genetic_code"])
    return seqtok.Spec(
        name="glm2",
        kind="mixed",
        tokens=(
            *("<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO", *"atcg"),
            *(*MARKERS, "<mask>", "<sep>"),
        ),
        specials={role: f"<{role}>" for role in _SPECIALS},
        markers=sorted(MARKERS, key=lambda other: other != marker),
        pair_template="$A $B:1",
        max_length=4096,
        options=taken,
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "auto_prepare_dna": "Recognise DNA that has no marker, and mark it.",
        "kind": "'protein' or 'dna', to read all unmarked text as that.",
        "strand": "The marker to add, '+' or '-'. Nothing is reverse-complemented.",
        "genetic_code": "For genome files: NCBI's number of the code, or a mapping by contig.",
    }


@seqtok.hookimpl
def seqtok_preprocessor(spec: seqtok.Spec) -> seqtok.Preprocessor | None:
    options = spec.options
    if options["kind"] is None and not options["auto_prepare_dna"]:
        return None
    return Preparer(options["kind"], marker_of(options["strand"]), options.get("doubtful"))


@seqtok.hookimpl
def seqtok_for_kind(spec: seqtok.Spec, kind: str | None) -> seqtok.Spec | None:
    """A file's kind settles those of its records that could be either."""
    if spec.options["kind"] or not spec.options["auto_prepare_dna"]:
        return None
    if kind is None:
        raise seqtok.InvalidInputError(f"this could be DNA or protein. {WAY_OUT}.")
    return spec.replace(options={"doubtful": kind})


@seqtok.hookimpl
def seqtok_reader(spec: seqtok.Spec) -> seqtok.Reader:
    return partial(read_texts, codes=spec.options.get("genetic_code"))
