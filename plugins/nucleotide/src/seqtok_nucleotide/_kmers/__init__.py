"""The add-on ``kmers``: it cuts DNA or RNA into the k-mers of a spec, overlapping or not."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    from .recognising import spec_of

    return spec_of(source, options)


@seqtok.hookimpl
def seqtok_options(spec: seqtok.Spec, options: Mapping[str, Any]) -> dict[str, Any]:
    from .vocabulary import has_single_bases

    overlapping = options.get("overlapping")
    if "overlapping" in spec.options and overlapping is not spec.overlapping:
        raise seqtok.OptionError(
            "This vocabulary does not show whether its k-mers overlap. Convert the original with "
            "overlapping=True if they advance by one base, as DNABERT's do, or overlapping=False."
        )
    side = options.get("trim_side", "right")
    if "trim_side" in spec.options and side not in ("left", "right"):
        raise seqtok.OptionError(f"trim_side must be 'left' or 'right', not {side!r}.")
    return {} if has_single_bases(spec) else {"trim": seqtok.flag(options, "trim", False)}


@seqtok.hookimpl
def seqtok_help(spec: seqtok.Spec) -> dict[str, str]:
    lines = {
        "trim": "Drop the bases that make no whole k-mer, which are otherwise an error.",
        "overlapping": "Whether the k-mers advance by one base.",
    }
    return {name: line for name, line in lines.items() if name in spec.options}


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    from .encoder import KmerEncoder
    from .overlapping import OverlappingEncoder

    return OverlappingEncoder(spec) if spec.overlapping else KmerEncoder(spec)
