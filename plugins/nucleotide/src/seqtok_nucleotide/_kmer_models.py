"""The models whose tokens are k-mers: Nucleotide Transformer, DNABERT and CaLM."""

from __future__ import annotations

from itertools import product

import seqtok


def _kmers(bases: str, k: int) -> list[str]:
    return ["".join(kmer) for kmer in product(bases, repeat=k)]


@seqtok.hookimpl
def seqtok_spec(name: str) -> seqtok.Spec:
    if name == "dnabert-6":
        roles = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
        return seqtok.Spec(
            name=name,
            kind="dna",
            plugins=["kmers"],
            tokens=(*roles.values(), *_kmers("ATCG", 6)),
            specials=roles,
            k=6,
            overlapping=True,
            template="[CLS] $A [SEP]",
            max_length=512,
        )
    if name == "calm":
        return seqtok.Spec(
            name=name,
            kind="rna",
            plugins=["kmers"],
            tokens=("<cls>", "<pad>", "<eos>", "<unk>", *_kmers("AUCG", 3), "<mask>"),
            specials={role: f"<{role}>" for role in ("cls", "pad", "eos", "unk", "mask")},
            k=3,
            template="<cls> $A <eos>",
            max_length=1024,
        )
    roles = {role: f"<{role}>" for role in ("unk", "pad", "mask", "cls", "eos", "bos")}
    specials, before = list(roles.values()), 4 if name == "nt-v1" else 6
    return seqtok.Spec(
        name=name,
        kind="dna",
        plugins=["kmers"],
        tokens=(*specials[:before], *_kmers("ATCG", 6), *"ATCGN", *specials[before:]),
        specials=roles,
        k=6,
        template="<cls> $A",
        max_length=1000 if name == "nt-v1" else 2048,
    )
