"""ProtBert and ProtT5, which need no spaces between residues here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

_T5_LETTERS = "ALGVSREDTIPKFQNYMHWCXBOUZ"
_T5_SPELLINGS = {f"\u2581{letter}": letter for letter in _T5_LETTERS}
SPECS = {
    "protbert": seqtok.Spec(
        name="protbert",
        tokens=("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"LAGVESIKRDTPNQFYMHCWXUBZO"),
        specials={role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")},
        template="[CLS] $A [SEP]",
    ),
    "prott5": seqtok.Spec(
        name="prott5",
        tokens=(
            "<pad>",
            "</s>",
            "<unk>",
            *_T5_SPELLINGS,
            *(f"<extra_id_{99 - n}>" for n in range(100)),
        ),
        specials={"pad": "<pad>", "eos": "</s>", "unk": "<unk>"},
        spellings=_T5_SPELLINGS,
        template="$A </s>",
    ),
}


@seqtok.hookimpl
def seqtok_spec(name: str, options: Mapping[str, Any]) -> seqtok.Spec:
    spec, replace = SPECS[name], seqtok.flag(options, "replace_rare", False)
    x = next(token for token in spec.tokens if spec.spell(token) == "X")
    aliases = dict.fromkeys("UZOB", x) if replace else {}
    return spec.replace(aliases=aliases, options={"replace_rare": replace})


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "replace_rare": "Read U, Z, O and B as X.",
    }
