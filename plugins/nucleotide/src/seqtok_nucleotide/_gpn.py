"""GPN and PlantCaduceus, and the other ids of GPN-MSA and GPN-Star."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

from ._by_name import if_requested
from ._letter_models import ComplementMethods

_ROLES = {role: f"[{role.upper()}]" for role in ("pad", "mask", "unk")}
_SINGLE = seqtok.Spec(
    name="gpn",
    kind="dna",
    tokens=(*_ROLES.values(), *"acgt"),
    specials=_ROLES,
    unknown_as="n",
    options={"msa": False},
)
# A gap is also padding and any unknown base. It has neither role, so that it keeps its position.
_MSA = seqtok.Spec(
    name="gpn",
    kind="dna",
    tokens=tuple("-ACGT?"),
    specials={"mask": "?"},
    aliases=dict.fromkeys("NRYKMSWBDHV", "-"),
    pad_with="-",
    options={"msa": True},
)


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    return _MSA if seqtok.flag(options, "msa", False) else _SINGLE


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "msa": "Give the ids of GPN-MSA and GPN-Star.",
    }


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    return if_requested(source, seqtok_spec(options))


@seqtok.hookimpl
def seqtok_methods() -> type:
    return ComplementMethods
