"""Evo 2, which has Evo's ids and input rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

_RANKS = "DPCOFGS"


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    evo, prepend_bos = seqtok.get("evo").spec, seqtok.flag(options, "prepend_bos", False)
    return evo.replace(
        name="evo2",
        template=f"{evo.specials['bos']} $A" if prepend_bos else "$A",
        options={"prepend_bos": prepend_bos},
    )


class TagMethods:
    def species_tag(self, *lineage: str) -> str:
        """The tag for a domain, phylum, class, order, family, genus and species, in Arc's form."""
        if len(lineage) != len(_RANKS) or {"|", ";"} & set("".join(lineage)):
            raise seqtok.InvalidInputError(
                "A tag takes seven names, from the domain to the species, with no '|' or ';'."
            )
        ranked = (f"{rank}__{name}" for rank, name in zip(_RANKS, lineage, strict=True))
        return f"|{';'.join(ranked)}|".upper()


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "prepend_bos": "Put the id 0 before each sequence.",
    }


@seqtok.hookimpl
def seqtok_methods() -> type:
    return TagMethods
