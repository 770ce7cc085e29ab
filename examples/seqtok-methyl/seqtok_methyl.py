"""A tokenizer for an imagined methylation model: a spec, a preprocessor and an encode override."""

from collections.abc import Callable, Sequence

import seqtok


@seqtok.hookimpl
def seqtok_spec(name: str) -> seqtok.Spec:
    return seqtok.Spec(
        name=name,
        kind="dna",
        tokens=["<pad>", "<unk>", "<cls>", "<mask>", "CpG", *"ACGT5"],
        specials={"pad": "<pad>", "unk": "<unk>", "cls": "<cls>", "mask": "<mask>"},
        spellings={"CpG": "C"},  # of two tokens with one spelling, text gives the later
        template="<cls> $A",
    )


@seqtok.hookimpl
def seqtok_preprocessor() -> seqtok.Preprocessor:
    """Take "(5mC)", as papers write it, for the model's letter 5."""
    return lambda texts: [text.replace("(5mC)", "5") for text in texts]


@seqtok.hookimpl
def seqtok_encoder(
    spec: seqtok.Spec, encode: seqtok.Encoder
) -> Callable[[Sequence[str]], seqtok.Ragged]:
    """Give a C that stands before a G its own token."""

    def encode_with_context(texts: Sequence[str]) -> seqtok.Ragged:
        rows = encode(texts)
        for ids in rows:
            before_g = (ids[:-1] == spec.vocab["C"]) & (ids[1:] == spec.vocab["G"])
            ids[:-1][before_g] = spec.vocab["CpG"]
        return rows

    return encode_with_context
