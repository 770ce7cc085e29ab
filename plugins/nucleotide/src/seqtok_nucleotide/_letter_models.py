"""The models with one token a base: HyenaDNA, Caduceus, RNA-FM and RiNALMo."""

from __future__ import annotations

import seqtok

_ROLES = {role: f"<{role}>" for role in ("cls", "pad", "eos", "unk", "mask")}
_HYENADNA = seqtok.Spec(
    name="hyenadna",
    kind="dna",
    tokens=("[CLS]", "[SEP]", "[BOS]", "[MASK]", "[PAD]", "[RESERVED]", "[UNK]", *"ACGTN"),
    specials={r: f"[{r.upper()}]" for r in ("cls", "sep", "bos", "mask", "pad", "unk")}
    | {"eos": "[SEP]"},
    template="$A [SEP]",
    padding_side="left",
    attention_mask=False,
)
_RINALMO = seqtok.Spec(
    name="rinalmo",
    kind="rna",
    tokens=(*_ROLES.values(), *"ACGTIRYKMSWBDHVN-"),
    specials=_ROLES,
    template="<cls> $A <eos>",
)
_RNAFM = _RINALMO.replace(
    name="rnafm",
    tokens=(*_RINALMO.tokens[:4], *"ACGURYKMSWBDHVN-", *(f"<null_{n}>" for n in "1234"), "<mask>"),
    max_length=1024,
)
_SPECS = {s.name: s for s in (_HYENADNA, _HYENADNA.replace(name="caduceus"), _RINALMO, _RNAFM)}


@seqtok.hookimpl
def seqtok_spec(name: str) -> seqtok.Spec:
    return _SPECS[name]


class ComplementMethods:
    spec: seqtok.Spec

    @property
    def complement_map(self) -> dict[int, int]:
        """The id of each token's complement, which Caduceus takes in its configuration."""
        vocab, pairs = self.spec.vocab, dict(zip("ACGTacgt", "TGCAtgca", strict=True))
        return {i: vocab.get(pairs.get(token, token), i) for token, i in vocab.items()}


@seqtok.hookimpl
def seqtok_methods(spec: seqtok.Spec) -> type | None:
    return ComplementMethods if "caduceus" in spec.plugins else None
