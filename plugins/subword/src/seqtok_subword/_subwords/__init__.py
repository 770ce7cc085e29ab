"""The add-on ``subwords``: the usual input rules, in front of a pipeline of subwords."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import seqtok

from .recognising import spec_of


@seqtok.hookimpl
def seqtok_convert(source: seqtok.Source) -> seqtok.Spec | None:
    return spec_of(source)


@seqtok.hookimpl
def seqtok_help() -> dict[str, str]:
    return {
        "line_length": "Write a line end after every so many residues.",
    }


@seqtok.hookimpl
def seqtok_options(options: Mapping[str, Any]) -> dict[str, Any]:
    length = options.get("line_length")
    if length is not None and (type(length) is not int or length < 1):
        raise seqtok.OptionError(f"line_length must be a positive int or None, not {length!r}.")
    return {"line_length": length}


@seqtok.hookimpl
def seqtok_encoder(spec: seqtok.Spec) -> seqtok.Encoder:
    from .encoder import SubwordEncoder

    return SubwordEncoder(spec)
