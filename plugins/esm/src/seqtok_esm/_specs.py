"""The ESM layouts."""

from seqtok import Spec

_SHARED = ("<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO.-")
_ESM2 = Spec(
    name="esm2",
    tokens=("<cls>", *_SHARED, "<null_1>", "<mask>"),
    specials={role: f"<{role}>" for role in ("cls", "pad", "eos", "unk", "mask")},
    template="<cls> $A <eos>",
    pair_template="<cls> $A <eos> $B:1 <eos>:1",
    max_length=1024,
)


def spec_of(name: str) -> Spec:
    if name == "esm1":
        return _ESM2.replace(
            name=name,
            tokens=("<null_0>", *_SHARED, "<null_1>", "<cls>", "<mask>", "<sep>"),
            specials={**_ESM2.specials, "sep": "<sep>"},
            template="<cls> $A",
            pair_template=None,
        )
    if name == "esm-msa":
        return _ESM2.replace(
            name=name, template="<cls> $A", pair_template=None, aligned=True, fold_case=False
        )
    if name == "esmc":
        return _ESM2.replace(
            name=name,
            tokens=("<cls>", *_SHARED, "|", "<mask>"),
            separators=("|",),
            pair_template=None,
            max_length=2048,
        )
    if name == "esm3":
        return spec_of("esmc").replace(
            name=name,
            aliases={"_": "<mask>"},
            pair_hint="Join chains with '|'.",
            max_length=None,
        )
    # ESM-1b and ESM-1v share its layout. transformers numbers their positions from the pad id on.
    return _ESM2.replace(position_start=2)
