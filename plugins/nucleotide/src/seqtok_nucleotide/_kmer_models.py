"""The models whose tokens are k-mers: Nucleotide Transformer, DNABERT and CaLM."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import seqtok

from ._kmers import KmerEncoder
from ._overlapping import OverlappingEncoder


def _kmers(bases: str, k: int) -> list[str]:
    return ["".join(kmer) for kmer in product(bases, repeat=k)]


@seqtok.hookimpl
def seqtok_spec(name: str, options: Mapping[str, Any]) -> seqtok.Spec:
    trim = {"trim": seqtok.flag(options, "trim", False)}
    if name == "dnabert-6":
        roles = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
        return seqtok.Spec(
            name=name,
            kind="dna",
            tokens=(*roles.values(), *_kmers("ATCG", 6)),
            specials=roles,
            k=6,
            overlapping=True,
            template="[CLS] $A [SEP]",
            max_length=512,
            options=trim,
        )
    if name == "calm":
        return seqtok.Spec(
            name=name,
            kind="rna",
            tokens=("<cls>", "<pad>", "<eos>", "<unk>", *_kmers("AUCG", 3), "<mask>"),
            specials={role: f"<{role}>" for role in ("cls", "pad", "eos", "unk", "mask")},
            k=3,
            template="<cls> $A <eos>",
            max_length=1024,
            options=trim,
        )
    roles = {role: f"<{role}>" for role in ("unk", "pad", "mask", "cls", "eos", "bos")}
    specials, before = list(roles.values()), 4 if name == "nt-v1" else 6
    return seqtok.Spec(
        name=name,
        kind="dna",
        tokens=(*specials[:before], *_kmers("ATCG", 6), *"ATCGN", *specials[before:]),
        specials=roles,
        k=6,
        template="<cls> $A",
        max_length=1000 if name == "nt-v1" else 2048,
    )


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    return OverlappingEncoder(spec) if spec.overlapping else KmerEncoder(spec)
