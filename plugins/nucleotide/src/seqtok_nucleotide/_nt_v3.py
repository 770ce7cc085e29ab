"""Nucleotide Transformer v3: one token a base, padded with N to a multiple."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

from ._by_name import if_requested


@seqtok.hookimpl
def seqtok_spec(options: Mapping[str, Any]) -> seqtok.Spec:
    multiple = options.get("pad_to_multiple_of", 128)
    if type(multiple) is not int or multiple.bit_count() != 1 or multiple < 0:
        raise seqtok.OptionError(
            "pad_to_multiple_of must be 2 to the model's number of downsamplings, "
            f"such as 128 for seven, not {multiple!r}."
        )
    return seqtok.Spec(
        name="nt-v3",
        kind="dna",
        tokens=("<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>", *"ATCGN"),
        # With no pad role, code that would pad with <pad> fails instead.
        specials={role: f"<{role}>" for role in ("unk", "mask", "cls", "eos", "bos")},
        pad_with="N",
        pad_multiple=multiple,
        options={"pad_to_multiple_of": multiple},
    )


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "pad_to_multiple_of": "What a padded width is a multiple of: 2 ** downsamplings.",
    }


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    return if_requested(source, seqtok_spec(options))
