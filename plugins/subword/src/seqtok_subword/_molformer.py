"""MoLFormer, which reads SMILES."""

from __future__ import annotations

import seqtok

_SPECIALS = {role: f"<{role}>" for role in ("bos", "eos", "pad", "mask", "unk")}
_OPENING = ("<bos>", "<eos>", "<pad>", "<mask>", "C", "c", "(", ")")
_BRACKETED_ATOM, _ATOM, _RING = r"\[[^\[\]\s]+\]", "Br|Cl|[BCNOSPFIbcnosp]", "%[0-9]{2}|[0-9]"
_SYMBOL = r"[().=#+\\/:~@?>*$-]"


@seqtok.hookimpl
def seqtok_spec() -> seqtok.NeedsSource:
    return seqtok.NeedsSource("MoLFormer's bert_vocab.txt, or its tokenizer.json")


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source) -> seqtok.Spec | None:
    tokens = source.tokens
    if source.path and source.path.suffix == ".txt":
        with seqtok.open_file(source.path) as file:
            tokens = tuple(filter(None, map(str.strip, file.lines(strict=False))))
    if tokens[: len(_OPENING)] != _OPENING or "<unk>" not in tokens:
        return None
    return seqtok.Spec(
        name="molformer",
        kind="letters",
        tokens=tokens,
        plugins=["pattern"],
        specials=_SPECIALS,
        bracketed_specials=False,
        fold_case=False,
        unknown_as="*",
        template="<bos> $A <eos>",
        max_length=202,
        options={"pattern": "|".join((_BRACKETED_ATOM, _ATOM, _RING, _SYMBOL))},
    )
