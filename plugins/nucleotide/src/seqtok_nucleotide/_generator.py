"""GENERator: 6-mers that do not overlap, with no tokens for left-over bases."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import seqtok

from ._by_name import if_requested

_ROLES = {"unk": "<oov>", "bos": "<s>", "eos": "</s>", "pad": "<pad>", "mask": "<mask>"}
_TAGS = (
    *("bog", "eog", "bok", "eok", "+", "-"),
    *("cds", "pseudo", "tRNA", "rRNA", "ncRNA", "miscRNA"),
    *("mam", "vrt", "inv", "pln", "fng", "prt", "arc", "bct", "mit", "plt", "plm", "vir"),
    *("sp0", "sp1", "sp2"),
)


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    generation = seqtok.flag(options, "generation", False)
    kmers = map("".join, product("ATCG", repeat=6))
    return seqtok.Spec(
        name="generator",
        kind="dna",
        plugins=["kmers"],
        tokens=(*_ROLES.values(), *(f"<{tag}>" for tag in _TAGS), *kmers),
        specials=_ROLES,
        k=6,
        template="<s> $A" if generation else "<s> $A </s>",
        padding_side="left" if generation else "right",
        max_length=16384,
        options={"generation": generation, "trim_side": options.get("trim_side", "left")},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "generation": "Leave out </s>, and pad on the left.",
        "trim_side": "Where trim drops bases: 'left', as upstream advises, or 'right'.",
    }


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    usual = if_requested(source, seqtok_spec({**options, "generation": False}))
    if usual is None or not seqtok.flag(options, "generation", False):
        return usual
    prompts = seqtok_spec(options)
    return usual.replace(
        template=prompts.template, padding_side=prompts.padding_side, options=prompts.options
    )
