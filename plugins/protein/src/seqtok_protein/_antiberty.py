"""AntiBERTy, which takes one antibody chain."""

from __future__ import annotations

import seqtok


@seqtok.hookimpl
def seqtok_spec() -> seqtok.Spec:
    specials = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
    return seqtok.Spec(
        name="antiberty",
        tokens=(*specials.values(), *"ACDEFGHIKLMNPQRSTVWY"),
        specials=specials,
        aliases={"_": "[MASK]"},
        template="[CLS] $A [SEP]",
        max_length=512,
    )
